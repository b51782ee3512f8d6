// profile and sanitize on a GPU.
#include "submission/toolchain.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

class GpuTools : public GpuWorkspace {
 protected:
  void SetUp() override {
    GpuWorkspace::SetUp();
    if (IsSkipped()) return;
    try {
      for (const char* tool : {"ncu", "compute-sanitizer"}) cuda_tool(tool);
    } catch (const UnsupportedError& missing) {
      GTEST_SKIP() << missing.what();
    }
  }

  const std::string starter = shipped("kernels/gemm_n256/starter.cu");
};

TEST_F(GpuTools, ProfileFindsTheKernelAlone) {
  const Outcome outcome = podium_json({"profile", starter, "--case", "m=4"});
  expect_verdict(outcome, "pass");
  EXPECT_EQ(outcome.json["timeline"][0]["name"], "multiply");
  if (outcome.json["warnings"].dump().find("ERR_NVGPUCTRPERM") != std::string::npos)
    GTEST_SKIP() << "counters are refused";
  ASSERT_EQ(outcome.json["kernels"].size(), 1) << outcome;
  EXPECT_THAT(outcome.json["kernels"][0]["name"], HasSubstr("multiply"));
  for (const auto& [key, value] : outcome.json["kernels"][0].items())
    EXPECT_FALSE(value.is_null()) << key;
  EXPECT_TRUE(fs::exists(path("starter.ncu-rep")));
}

TEST_F(GpuTools, ProfileFallsBackToTheTimeline) {
  fs::permissions(
      path(write("bin/ncu",
                 "#!/bin/sh\necho '==ERROR== ERR_NVGPUCTRPERM - not permitted'; exit 1\n")),
      fs::perms::owner_all);
  environment["PATH"] = path("bin").string() + ":" + environment["PATH"];
  const Outcome outcome = podium_json({"submit", starter, "--mode", "profile"});
  expect_verdict(outcome, "pass");
  EXPECT_THAT(outcome.err, ContainsRegex("multiply.*timeline alone: ERR_NVGPUCTRPERM"));
}

TEST_F(GpuTools, SanitizeFindsAReadOneElementPastTheEnd) {
  expect_verdict(podium_json({"sanitize", starter, "--case", "m=1"}), "pass");
  const std::string file = write("planted.cu", R"(#include <podium/cholesky.h>
    __global__ void root(const float* a, float* l) {
      l[threadIdx.x] = fminf(sqrtf(a[threadIdx.x]), 9 + fabsf(a[threadIdx.x + 1]));
    }
    void custom_kernel(const podium::cholesky::Args& x) { root<<<1, x.batch>>>(x.a, x.l); })");
  expect_verdict(podium_json({"run", file, "--mode", "test", "--case", "batch=3,n=1"}), "pass");
  expect_verdict(podium_json({"sanitize", file, "--case", "batch=3,n=1"}), "runtime_error",
                 {"memcheck: Invalid __global__ read", "planted.cu:3"});
}

// The tool's own count of this kernel's mbarriers is too low.
TEST_F(GpuTools, SanitizeMakesRoomForMoreBarriers) {
  expect_verdict(
      podium_json({"sanitize", shipped("kernels/qr/tuned.cu"), "--case", "batch=1,n=1025"}),
      "pass");
}

}  // namespace
}  // namespace podium::test
