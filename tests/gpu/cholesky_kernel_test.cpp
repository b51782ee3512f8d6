// The tuned and the accurate Cholesky, in every regime and on every way through the redo.
#include "support/workspace.h"

namespace podium::test {
namespace {

// tuned.cu answers to the contest's gate, and accurate.cu to the strict one.
class GpuCholesky : public GpuWorkspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_pass(const Words& cases) {
    Words arguments{"run", shipped("kernels/cholesky/" + GetParam() + ".cu"), "--mode", "test"};
    if (GetParam() == "accurate") arguments.emplace_back("--strict");
    for (const auto& c : cases) arguments = arguments + Words{"--case", c};
    expect_verdict(podium_json(arguments), "pass");
  }
};

TEST_P(GpuCholesky, PassesThePublishedTests) { expect_pass({}); }

TEST_P(GpuCholesky, IsRightOnBothSidesOfEveryRegime) {
  Words cases;
  for (const int edge : {1, 32, 64, 128, 255, 6144, 12288}) {
    for (const int n : {edge, edge + 1})
      cases.push_back(fmt::format("batch={},n={},family=dense", n <= 256 ? 11 : 1, n));
  }
  expect_pass(cases);
}

TEST_P(GpuCholesky, IsRightInStaggeredGroupsAndBatchedPanels) {
  expect_pass({"batch=301,n=257,family=dense", "batch=67,n=640,family=lowrank",
               "batch=2,n=6200,family=dense"});
}

// At cond 5 fp16 is not enough, and at cond 12 the matrix is singular in fp32 and needs the shift.
TEST_P(GpuCholesky, FactorsHardMatricesAgain) {
  Words cases;
  for (const int n : {19, 64, 100, 320, 777, 6400}) {
    for (const int cond : {5, 12})
      cases.push_back(
          fmt::format("batch={},n={},family=lowrank,cond={}", n < 1000 ? 5 : 1, n, cond));
  }
  expect_pass(cases);
}

INSTANTIATE_TEST_SUITE_P(Each, GpuCholesky, ::testing::Values("tuned", "accurate"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace podium::test
