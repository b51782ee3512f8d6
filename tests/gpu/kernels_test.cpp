// The shipped problems and kernels on a GPU.
#include <set>

#include "device/device.h"
#include "submission/program.h"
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

INSTANTIATE_TEST_SUITE_P(Each, GpuProblem, ::testing::ValuesIn(catalog().names()),
                         [](const auto& test) { return test.param; });

// Each of a GEMM's tuned files, and the Hopper twins of the Blackwell ones, where it fits the
// device.
class GpuGemm : public GpuWorkspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_pass(const Words& cases) {
    const std::string file = shipped(
        (GetParam().ends_with("twin") ? "tests/submissions/" : "kernels/") + GetParam() + ".cu");
    if (const auto misfit = choose_target(load_submission(file), list_gpus()[0]).failure)
      GTEST_SKIP() << misfit->message;
    Words arguments{"run", file, "--mode", "test"};
    for (const auto& c : cases) arguments = arguments + Words{"--case", c};
    expect_verdict(podium_json(arguments), "pass");
  }
};

TEST_P(GpuGemm, PassesThePublishedTests) { expect_pass({}); }

TEST_P(GpuGemm, IsRightOnBothSidesOfEveryRegime) {
  Words cases;
  const auto both_sides = [&](std::initializer_list<int> edges, int step, const char* rest) {
    for (const int edge : edges) {
      for (const int m : {edge, edge + step}) cases.push_back(fmt::format("m={}{}", m, rest));
    }
  };
  if (GetParam().starts_with("gemm_n256")) {
    both_sides({1, 4, 16, 32, 64, 80, 448, 720, 960, 1200, 1440, 2112, 3168, 4224}, 1, "");
    both_sides({48, 56, 96, 128, 192, 264, 560, 784, 1680, 2160, 2640, 3120}, 1, "");
    both_sides({4736, 6336, 8448, 10560, 12144, 12672, 14256, 14784, 16896, 30000}, 1, "");
  }
  if (GetParam().starts_with("fp8")) {
    both_sides({1, 64, 128, 255, 4096}, 1, ",n=2128,k=1152,l=2");
    both_sides({1, 64, 128, 640, 1024}, 1, ",n=2064,k=4224,l=1");
    both_sides({100, 2049}, 1, ",n=8208,k=128,l=3");
    both_sides({64, 128, 4096}, 1, ",n=17424,k=384,l=1");
  }
  if (GetParam().starts_with("dual")) {
    both_sides({128, 384, 2048}, 128, ",n=2176,k=768,l=2,family=full");
    both_sides({128, 384}, 128, ",n=3072,k=2304,l=1,family=skewed");
  }
  expect_pass(cases);
}

INSTANTIATE_TEST_SUITE_P(Each, GpuGemm,
                         ::testing::Values("gemm_n256/hopper", "gemm_n256/blackwell",
                                           "gemm_n256_blackwell_twin", "fp8_groupwise_gemm/hopper",
                                           "fp8_groupwise_gemm/blackwell",
                                           "fp8_groupwise_gemm_blackwell_twin",
                                           "dual_gemm_silu/hopper", "dual_gemm_silu/blackwell",
                                           "dual_gemm_silu/blackwell_fused"),
                         [](const auto& test) { return replace_all(test.param, "/", "_"); });

// The strict gate's calibration, at the ranked sizes.
class GpuStrictGate : public GpuProblem {
 protected:
  // One small batch of each ranked n.
  static Words cases_of(const std::string& problem, const std::string& family) {
    std::set<std::int64_t> sizes;
    for (const Case& c : catalog().get(problem).suite("full").ranked) sizes.insert(c.axes.at("n"));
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
  for (const auto& family : catalog().get(GetParam()).families)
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
