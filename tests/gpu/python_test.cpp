// Python entries on GPU tensors.
#include "device/device.h"
#include "submission/toolchain.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

class GpuPython : public GpuWorkspace {
 protected:
  void SetUp() override {
    GpuWorkspace::SetUp();
    if (!IsSkipped()) need_python_on_the_gpu("torch, triton");
  }
};

TEST_F(GpuPython, ATritonEntryPasses) {
  expect_verdict(podium_json({"run", shipped("tests/submissions/gemm_triton.py"), "--no-baseline"}),
                 "pass");
}

TEST_F(GpuPython, TritonAndCublasRunSealed) {
  for (const char* file : {"tests/submissions/gemm_triton.py", "reference/gemm_n256/baseline.cu"})
    expect_verdict(podium_json({"run", shipped(file), "--mode", "test", "--sealed"}), "pass");
}

TEST_F(GpuPython, LoadInlineRunsSealed) {
  write("cholesky.py", R"py(import torch
from torch.utils.cpp_extension import load_inline
module = load_inline("copies", cpp_sources="""#include <pybind11/pybind11.h>
void copy(long from, long to, long count);""", cuda_sources="""
__global__ void copy_kernel(const float* from, float* to) { to[blockIdx.x] = from[blockIdx.x]; }
void copy(long from, long to, long count) { copy_kernel<<<count, 1>>>((float*)from, (float*)to); }
""", functions=["copy"], with_pytorch_error_handling=False, no_implicit_headers=True)
def custom_kernel(data):
    factor = torch.linalg.cholesky_ex(data).L.contiguous()
    out = torch.empty_like(factor)
    module.copy(factor.data_ptr(), out.data_ptr(), out.numel())
    return out
)py");
  expect_verdict(
      podium_json({"run", "cholesky.py", "--mode", "test", "--case", "batch=3,n=8", "--sealed"}),
      "pass");
}

TEST_F(GpuPython, ForkedWorkersUseTheGpuAndLibraryWorkIsTold) {
  const Outcome outcome =
      podium_json({"batch", shipped("tests/submissions/gemm_triton.py"),
                   shipped("kernels/gemm_n256/starter.py"), "--mode", "test", "--jobs", "1"});
  std::vector<Json> library_only;
  for (const auto& line : split(outcome.out, "\n"))
    library_only.push_back(Json::parse(line)["library_only"]);
  EXPECT_THAT(library_only, ElementsAre(false, true)) << outcome;
}

TEST_F(GpuPython, APackedCuPasses) {
  ASSERT_EQ(podium({"pack", shipped("kernels/cholesky/starter.cu"), "-o", "packed.py"}).status, 0);
  expect_verdict(podium_json({"run", "packed.py", "--mode", "test", "--suite", "small"}), "pass");
}

TEST_F(GpuPython, HostTimeThatAPublicBoardWouldCountIsNamed) {
  write("cholesky.py", R"(import time, torch
def custom_kernel(data):
    time.sleep(0.01)
    return torch.linalg.cholesky_ex(data).L
)");
  const Outcome outcome = podium_json(
      {"run", "cholesky.py", "--mode", "benchmark", "--case", "batch=3,n=8", "--no-baseline"});
  expect_verdict(outcome, "pass");
  EXPECT_GT(outcome.json["cases"][0]["host_us"], 10'000);
  EXPECT_THAT(outcome.json["warnings"].dump(), HasSubstr("see host_us"));
}

TEST_F(GpuPython, Fp4DecodesFromEitherKindOfScales) {
  for (const char* file : {"kernels/dual_gemm_silu/starter.py", "tests/submissions/fp4_tiled.py"}) {
    expect_verdict(podium_json({"run", shipped(file), "--no-baseline"}), "pass");
  }
}

TEST_F(GpuPython, CodeBuiltForAnotherGpuIsUnsupported) {
  write("other.cu", "__global__ void k() {}\nextern \"C\" void launch() { k<<<1, 1>>>(); }");
  ASSERT_EQ(execute({{cuda_tool("nvcc"), "-shared", "-Xcompiler=-fPIC", "-cudart=shared",
                      "-gencode=arch=compute_75,code=sm_75", "other.cu", "-o", "other.so"}})
                .status,
            0);
  const auto run = [&](const std::string& body) {
    return podium_json(
        {"run", write("cholesky.py", "import ctypes\ndef custom_kernel(data):\n    " + body),
         "--mode", "test"});
  };
  expect_verdict(
      run(fmt::format("ctypes.CDLL('{}').launch(); return data + 1", path("other.so").string())),
      "unsupported", {"another GPU than"});
  expect_verdict(run("raise RuntimeError('no kernel image is available')"), "runtime_error");
}

TEST_F(GpuPython, AnFp4ProductNeedsBlackwell) {
  if (list_gpus()[0].compute_capability >= 100) GTEST_SKIP() << "this is one";
  write("nvfp4_dual_gemm.py", R"(import torch
def custom_kernel(data):
    a, b, _, sfa, sfb = (x[..., 0] for x in data[:5])
    return torch._scaled_mm(a, b.T, sfa.flatten(), sfb.flatten(), out_dtype=torch.half)
)");
  expect_verdict(podium_json({"run", "nvfp4_dual_gemm.py"}), "unsupported", {"needs a Blackwell"});
}

TEST_F(GpuPython, AnEntryThatRunsAProfilerIsTimedWithEvents) {
  const Outcome outcome =
      podium_json({"run", write("cholesky.py", R"(import torch
profiled = []
def custom_kernel(data):
    if len(data) == 5 and not profiled:
        with torch.profiler.profile() as trace:
            (data + 1).cpu()
        profiled.append(trace)
    torch.cuda._sleep(1_000_000)
    return torch.linalg.cholesky_ex(data).L
)"),
                   "--case", "batch=4,n=8", "--case", "batch=5,n=8", "--no-baseline"});
  expect_verdict(outcome, "pass");
  EXPECT_EQ(outcome.json["timer"], "events");
  EXPECT_THAT(outcome.json["warnings"].dump(), HasSubstr("ranked apart"));
  EXPECT_EQ(outcome.json["cases"].size(), 2);
  EXPECT_GE(outcome.json["score_us"],
            1'000'000 / outcome.json["device"]["max_clock_mhz"].get<double>());
}

TEST_F(GpuPython, LateTuningLeavesAUsefulInterval) {
  const Outcome outcome =
      podium_json({"run", write("cholesky.py", R"(import itertools, torch, triton.testing
calls = itertools.count(1)
def custom_kernel(data):
    if next(calls) == 8:
        triton.testing.do_bench(lambda: torch.cuda._sleep(1_000_000), rep=600)
    return torch.linalg.cholesky_ex(data).L
)"),
                   "--case", "batch=4,n=8", "--no-baseline"});
  expect_verdict(outcome, "pass");
  EXPECT_LT(outcome.json["score_interval_us"][1], 2 * outcome.score_us());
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
