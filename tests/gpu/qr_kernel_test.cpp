// The tuned and the accurate QR, in every regime and on both ways of factoring a strip.
#include "support/workspace.h"

namespace podium::test {
namespace {

// tuned.cu answers to the contest's gate, and accurate.cu to the strict one.
class GpuQr : public GpuWorkspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_pass(const Words& cases) {
    Words arguments{"run", shipped("kernels/qr/" + GetParam() + ".cu"), "--mode", "test"};
    if (GetParam() == "accurate") arguments.emplace_back("--strict");
    for (const auto& c : cases) arguments = arguments + Words{"--case", c};
    expect_verdict(podium_json(arguments), "pass");
  }
};

TEST_P(GpuQr, PassesThePublishedTests) { expect_pass({}); }

TEST_P(GpuQr, IsRightOnBothSidesOfEveryRegime) {
  Words cases;
  for (const int edge : {1, 32, 47, 256, 384, 447, 512, 1024, 2048, 4096, 8192}) {
    for (const int n : {edge, edge + 1})
      cases.push_back(fmt::format("batch={},n={},family=mixed", n < 4096 ? 3 : 1, n));
  }
  expect_pass(cases);
}

TEST_P(GpuQr, IsRightWithMoreStripsThanTheDeviceHolds) {
  expect_pass({"batch=641,n=513,family=mixed", "batch=9,n=2049,family=mixed"});
}

// These need split products, steps taken column by column, or none at all for a strip of zeros.
TEST_P(GpuQr, AdaptsToHardStrips) {
  Words cases;
  for (const int n : {177, 512, 2049}) {
    for (const char* family : {"band", "rowscale", "nearcollinear", "rankdef"})
      cases.push_back(fmt::format("batch=2,n={},family={},cond=12,scale=1e-6", n, family));
  }
  expect_pass(cases);
}

INSTANTIATE_TEST_SUITE_P(Each, GpuQr, ::testing::Values("tuned", "accurate"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace podium::test
