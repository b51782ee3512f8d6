// The shipped problems and kernels on a GPU.
#include <set>

#include "spec/catalog.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

class GpuProblem : public GpuWorkspace, public ::testing::WithParamInterface<std::string> {};

TEST_P(GpuProblem, TheStarterPassesItsTests) {
  expect_verdict(
      podium_json({"run", shipped("kernels/" + GetParam() + "/starter.cu"), "--mode", "test"}),
      "pass");
}

TEST_P(GpuProblem, TheBaselinePassesItsTests) {
  expect_verdict(
      podium_json({"run", shipped("reference/" + GetParam() + "/baseline.cu"), "--mode", "test"}),
      "pass");
}

TEST_P(GpuProblem, TheCheckerAcceptsTheBaselineAndNoFake) {
  expect_verdict(podium_json({"check-problem", GetParam()}), "pass");
}

INSTANTIATE_TEST_SUITE_P(Each, GpuProblem, ::testing::ValuesIn(Catalog::installed().names()),
                         [](const auto& test) { return test.param; });

using GpuKernels = GpuWorkspace;

TEST_F(GpuKernels, GemmN256IsRightOnBothSidesOfEveryRegime) {
  Words arguments{"run", shipped("kernels/gemm_n256/hopper.cu"), "--mode", "test"};
  for (const int edge : {1, 4, 16, 32, 64, 80, 448, 960, 2112, 4224, 12672, 30000}) {
    for (const int m : {edge, edge + 1})
      arguments = arguments + Words{"--case", fmt::format("m={}", m)};
  }
  const Outcome outcome = podium_json(arguments);
  if (outcome.json["device"]["compute_capability"] != 90)
    GTEST_SKIP() << "this kernel needs Hopper";
  expect_verdict(outcome, "pass");
}

// The strict gate's calibration, at the ranked sizes.
class GpuStrictGate : public GpuProblem {
 protected:
  // One small batch of each ranked n.
  static Words cases_of(const std::string& problem, const std::string& family) {
    std::set<std::int64_t> sizes;
    for (const Case& c : Catalog::installed().get(problem).suite("full").ranked)
      sizes.insert(c.axes.at("n"));
    Words cases;
    for (const auto n : sizes)
      cases = cases +
              Words{"--case", fmt::format("batch={},n={},family={}", n <= 1024 ? 4 : 1, n, family)};
    return cases;
  }
};

TEST_P(GpuStrictGate, Tf32ProductsFailAtEverySize) {
  const Outcome outcome =
      podium_json(Words{"run", shipped("tests/submissions/" + GetParam() + "_tf32.cu"), "--mode",
                        "test", "--strict"} +
                  cases_of(GetParam(), "dense"));
  expect_verdict(outcome, "wrong_answer");
  ASSERT_EQ(outcome.json["cases"].size(), cases_of(GetParam(), "dense").size() / 2);
  for (const auto& c : outcome.json["cases"]) {
    EXPECT_EQ(c["verdict"], "wrong_answer") << c["name"];
    EXPECT_GT(c["strict_gate_used"], 1) << c["name"];
    EXPECT_LT(c["strict_gate_used"], 100) << c["name"] << " is simply wrong";
  }
}

TEST_P(GpuStrictGate, CusolverHasAFourfoldMarginOnEveryFamily) {
  Words arguments{"run", shipped("reference/" + GetParam() + "/baseline.cu"), "--mode", "test",
                  "--strict"};
  for (const auto& family : Catalog::installed().get(GetParam()).families)
    arguments = arguments + cases_of(GetParam(), family.name);
  const Outcome outcome = podium_json(arguments);
  expect_verdict(outcome, "pass");
  double worst = 0;
  for (const auto& c : outcome.json["cases"]) {
    EXPECT_LE(c["strict_gate_used"], 0.25) << c["name"];
    worst = std::max(worst, c["strict_gate_used"].get<double>());
  }
  fmt::print("the baseline uses at most {:.3f} of the strict gate\n", worst);
}

INSTANTIATE_TEST_SUITE_P(Each, GpuStrictGate, ::testing::Values("cholesky", "qr"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace podium::test
