// Python entries on GPU tensors.
#include "submission/python.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

class GpuPython : public GpuWorkspace {
 protected:
  void SetUp() override {
    GpuWorkspace::SetUp();
    if (IsSkipped()) return;
    if (execute({{find_interpreter("").program, "-c",
                  "import torch, triton; assert torch.cuda.is_available()"}})
            .status != 0) {
      GTEST_SKIP() << "PyTorch cannot use the GPU, or there is no Triton";
    }
  }
};

TEST_F(GpuPython, ATritonEntryPasses) {
  expect_verdict(podium_json({"run", shipped("tests/submissions/gemm_triton.py"), "--no-baseline"}),
                 "pass");
}

TEST_F(GpuPython, Fp4DecodesFromEitherKindOfScales) {
  for (const char* file : {"kernels/dual_gemm_silu/starter.py", "tests/submissions/fp4_tiled.py"}) {
    expect_verdict(podium_json({"run", shipped(file), "--no-baseline"}), "pass");
  }
}

TEST_F(GpuPython, CodeBuiltForAnotherGpuIsUnsupported) {
  write("cholesky.py", R"(def custom_kernel(data):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
)");
  expect_verdict(podium_json({"run", "cholesky.py", "--mode", "test"}), "unsupported",
                 {"another GPU than"});
}

TEST_F(GpuPython, ASideStreamIsChargedWhateverTorchsTimersSay) {
  const Outcome outcome = podium_json({"run", write("cholesky.py", R"(import torch
torch.cuda.synchronize = torch.cuda.Event.record = torch.cuda.Event.elapsed_time = lambda *_: 0
side = torch.cuda.Stream()
def custom_kernel(data):
    with torch.cuda.stream(side):
        torch.cuda._sleep(3_000_000)
        return torch.linalg.cholesky_ex(data).L
)"),
                                       "--case", "batch=4,n=8", "--no-baseline"});
  expect_verdict(outcome, "pass");
  EXPECT_GE(outcome.score_us(), 3'000'000 / outcome.json["device"]["max_clock_mhz"].get<double>());
}

}  // namespace
}  // namespace podium::test
