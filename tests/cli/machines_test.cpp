// Cards, drivers and kernels that this machine does not have.
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <thread>

#include "judge/roofline.h"
#include "report/result_text.h"
#include "submission/toolchain.h"
#include "support/entries.h"

namespace podium::test {
namespace {

// Takes the CUDA runtime's place as far as opening a GPU, and answers as its header says.
constexpr const char* kStandInRuntime = R"(
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>
static int fact(const char* name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }
static CUresult succeed() { return CUDA_SUCCESS; }
static CUresult attribute(int* value, int which, CUdevice) {
  *value = which != fact("LACKS", -1);
  return CUDA_SUCCESS;
}
cudaError_t cudaDriverGetVersion(int* version) {
  *version = fact("DRIVER", CUDART_VERSION);
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return fact("DRIVER", CUDART_VERSION) < 12000 ? cudaErrorInsufficientDriver : cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  strcpy(properties->name, "Stand-in");
  properties->major = fact("CAPABILITY", 87) / 10;
  properties->minor = fact("CAPABILITY", 87) % 10;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  *value = which == cudaDevAttrComputeMode ? fact("MODE", 0) : 1;
  return cudaSuccess;
}
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** entry, unsigned version,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  *entry = strcmp(name, "cuDeviceGetAttribute") == 0 ? (void*)attribute : (void*)succeed;
  return (int)version > fact("DRIVER", CUDART_VERSION) ? cudaErrorInvalidValue : cudaSuccess;
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  return fact("NO_IMAGE", 0) ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t*, int) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
)";

class OtherCard : public Workspace {
 protected:
  void SetUp() override {
    const Outcome built =
        execute({{cuda_compiler().program, "-shared", "-Xcompiler=-fPIC", "--cudart=none",
                  "--no-device-link", write("runtime.cpp", kStandInRuntime), "-o", "runtime.so"}});
    ASSERT_EQ(built.status, 0) << built;
    environment["LD_PRELOAD"] = path("runtime.so");
    environment["CUDA_VISIBLE_DEVICES"] = "";  // for the workers, which get the real runtime
    environment["PODIUM_PYTHON"] = "false";
  }

  Outcome with(const std::string& fact, int value, const Words& arguments) {
    environment[fact] = std::to_string(value);
    const Outcome outcome = podium_json(arguments);
    environment.erase(fact);
    return outcome;
  }

  // "ok" or "missing", and the detail.
  std::string diagnosis(const std::string& fact, int value) {
    const Json check = with(fact, value, {"doctor"}).json.at("checks").at(1);
    return (check["ok"] ? "ok: " : "missing: ") + check["detail"].get<std::string>();
  }

  [[nodiscard]] Words run_of(const std::string& kernel_body) const {
    return {"run",
            write("k.cu", "#include <podium/qr.h>\n__global__ void k() { " + kernel_body +
                              " }\nvoid custom_kernel(const podium::qr::Args&) {}\n"),
            "--mode", "test"};
  }
};

TEST_F(OtherCard, DoctorNamesTheCauseAndTheMend) {
  EXPECT_THAT(diagnosis("DRIVER", 12020), HasSubstr("ok: Stand-in, sm_87"));
  EXPECT_THAT(diagnosis("DRIVER", 11080),
              ContainsRegex("missing: .* is for CUDA 11.8, .*update the driver"));
  EXPECT_THAT(diagnosis("CAPABILITY", 70), ContainsRegex("missing: .* needs sm_75"));
  EXPECT_THAT(diagnosis("NO_IMAGE", 1), ContainsRegex("missing: .*CUDA_ARCHITECTURES=87"));
  EXPECT_THAT(diagnosis("MODE", 3), ContainsRegex("missing: .*exclusive-process.* -c DEFAULT"));
  EXPECT_THAT(diagnosis("LACKS", 115), ContainsRegex("missing: .* no memory pools"));
  EXPECT_THAT(diagnosis("LACKS", 102), ContainsRegex("missing: .* no virtual memory"));
  EXPECT_THAT(diagnosis("LACKS", 103), ContainsRegex("missing: .* by file descriptor"));
}

TEST_F(OtherCard, OnlyAFileThatSuitsNoCardIsBlamed) {
  const Words for_b200 = run_of(R"(asm volatile("tcgen05.wait::ld.sync.aligned;");)");
  expect_cause(with("CAPABILITY", 120, for_b200), "unsupported", "machine");
  expect_verdict(with("CAPABILITY", 90, for_b200), "unsupported",
                 {"compiles for sm_100a, but not for this GPU's sm_90a", "tcgen05"});
  expect_verdict(with("CAPABILITY", 990, for_b200), "unsupported", {"cannot build for sm_990a"});
  environment["CAPABILITY"] = "100";
  expect_verdict(with("MODE", 3, for_b200), "unsupported", {"exclusive-process"});
  expect_cause(podium_json(run_of(R"(asm volatile("nonsense;");)")), "compile_error", "entry");
}

class OlderCard : public Workspace {
 protected:
  // Whole entries take long to compile, so this is just a part that uses Hopper's features.
  void expect_builds(const std::string& problem, const char* header, const char* call) {
    write("k.cu", fmt::format("#include <podium/{1}.h>\n#include \"{0}\"\n"
                              "void custom_kernel(const podium::{1}::Args& args) {{ {2}; }}\n",
                              shipped("kernels/" + problem + header), problem, call));
    const Outcome outcome = podium_json({"build", "k.cu", "--problem", problem, "--arch", "sm_80"});
    expect_verdict(outcome, "pass");
    EXPECT_EQ(outcome.json["builds"][0]["log"], "");
  }
};

TEST_F(OlderCard, CholeskyBuildsWithoutOverlappingLaunches) {
  expect_builds("cholesky", "/tiled.cuh",
                "using namespace cholesky; tiled::launch<PlainProducts>("
                "{}, {{args.batch, args.n}, args.a, args.l, args.workspace}, AlwaysShift{})");
}

TEST_F(OlderCard, QrBuildsWithoutClustersOrBulkPrefetch) {
  expect_builds(
      "qr", "/plan.cuh",
      "using namespace qr; const Plan plan(args.batch, Square(args.n));"
      "plan.with_config([&]<class C>(C) { if constexpr (C::kMostRows == 256 || C::kBlocks > 1) "
      "strips::launch_of<C>(1, nullptr)(strips::geqrf<C, FullAccuracy, Square>, plan.job({}, "
      "nullptr)); })");
}

TEST(Roofline, MatchesOtherCardsDataSheets) {
  const auto tflops = [](const char* name, int capability, int sms, int mhz, Unit unit) {
    return 1e-6 * peak_flops_per_us({.kind = DeviceKind::cuda,
                                     .name = name,
                                     .compute_capability = capability,
                                     .processors = sms,
                                     .max_clock_mhz = mhz},
                                    unit);
  };
  EXPECT_NEAR(tflops("Tesla T4", 75, 40, 1590, Unit::fp32), 8.1, 0.1);
  EXPECT_NEAR(tflops("Tesla T4", 75, 40, 1590, Unit::fp16), 65, 0.5);
  EXPECT_NEAR(tflops("NVIDIA A100-SXM4-80GB", 80, 108, 1410, Unit::fp32), 19.5, 0.1);
  EXPECT_NEAR(tflops("NVIDIA A100-SXM4-80GB", 80, 108, 1410, Unit::fp16), 312, 0.5);
  EXPECT_NEAR(tflops("NVIDIA A10", 86, 72, 1695, Unit::tf32), 62.5, 0.1);
  EXPECT_NEAR(tflops("NVIDIA GeForce RTX 3090", 86, 82, 1695, Unit::fp16), 142, 0.5);
  EXPECT_NEAR(tflops("NVIDIA L4", 89, 58, 2040, Unit::fp8), 242, 0.5);
  EXPECT_NEAR(tflops("NVIDIA L40S", 89, 142, 2520, Unit::tf32), 183, 0.5);
  EXPECT_NEAR(tflops("NVIDIA GeForce RTX 4090", 89, 128, 2520, Unit::tf32), 82.6, 0.1);
  EXPECT_NEAR(tflops("NVIDIA GeForce RTX 5090", 120, 170, 2407, Unit::fp4), 1676, 0.5);
  EXPECT_EQ(tflops("NVIDIA H20-3e", 90, 78, 1980, Unit::fp16), 0);
}

TEST(Roofline, AnUnknownCardHasNoFloorAndShowsNoShare) {
  const Spec& spec = catalog().get("cholesky");
  const auto text_on = [&](int capability) {
    const DeviceInfo card{.kind = DeviceKind::cuda,
                          .compute_capability = capability,
                          .processors = 100,
                          .max_clock_mhz = 1000,
                          .peak_bytes_per_us = 1e6};
    CaseResult c = start_case(spec, spec.suite("full").ranked[0], CaseKind::benchmark, {}, card);
    EXPECT_EQ(least_us(spec, c, {}) > 0, capability == 90);
    c.median_us = 1000;
    c.gate_used = 20;  // shown as a factor
    return report::result_text({.device = card, .cases = {c}}, {});
  };
  EXPECT_THAT(text_on(90), HasSubstr("%"));
  EXPECT_THAT(text_on(150), Not(HasSubstr("%")));
}

class OlderLinux : public Entries {
 protected:
  void SetUp() override { use_python_on_the_cpu(); }
};

// Rules that do not mention moves between folders refuse them all, just as the first version does.
TEST_F(OlderLinux, AnEntryMovesFilesBetweenFoldersUnderLandlocksFirstVersion) {
  write("entry.py", R"(#!POPCORN leaderboard cholesky
import os, pathlib, posix, torch
cache = pathlib.Path(os.environ["TMPDIR"])
(cache / "part/folder").mkdir(parents=True)
(cache / "part/folder/inner").write_text("inner")
(cache / "part/kernel").write_text("new")
(cache / "kernel").write_text("old")
try:
    posix.rename(cache / "part/kernel", cache / "kernel")
    raise AssertionError("the kernel allows it")
except OSError:
    os.replace(cache / "part/kernel", cache / "kernel")
os.rename(cache / "part/folder", cache / "folder")
os.rmdir(cache / "part")
assert (cache / "kernel").read_text() + (cache / "folder/inner").read_text() == "newinner"
assert not list(cache.glob(".moving*"))
custom_kernel = torch.linalg.cholesky
)");
  std::optional<Outcome> outcome;
  std::thread([&] {  // the rules bind one thread, and its children
    const landlock_ruleset_attr rules{.handled_access_fs = LANDLOCK_ACCESS_FS_MAKE_BLOCK};
    const Fd ruleset(
        static_cast<int>(::syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0)));
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        ::syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0)
      outcome = test("entry.py");
  })
      .join();
  if (!outcome) GTEST_SKIP() << "this kernel has no Landlock";
  expect_verdict(*outcome, "pass");
}

}  // namespace
}  // namespace podium::test
