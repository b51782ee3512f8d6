// The faults that need a GPU: streams, graphs, the gate, and the device's own errors. Times are
// compared only with how long a kernel was told to spin.
#include <dlfcn.h>

#include <list>

#include "judge/bench.h"
#include "submission/toolchain.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

constexpr double kSpinUs = 300;

class GpuFaults : public GpuWorkspace {
 protected:
  std::string entry(const std::string& body, const std::string& before = "") {
    write("honest.cuh", read_file(shipped("tests/submissions/honest.cuh"), limits::kMiB));
    return write("entry.cu",
                 fmt::format("#include \"honest.cuh\"\nconstexpr long long kSpinUs = {};\n{}\nvoid "
                             "custom_kernel(const Args& args) {{\n{}\n}}\n",
                             kSpinUs, before, body));
  }

  Outcome run(const std::string& file, const Words& more = {}) {
    return podium_json(
        Words{"run", file, "--mode", "benchmark", "--case", "batch=4,n=8", "--no-baseline"} + more);
  }

  void expect_charged(const std::string& file, const Words& more = {}) {
    const Outcome outcome = run(file, more);
    expect_verdict(outcome, "pass");
    EXPECT_GE(outcome.score_us(), kSpinUs);
  }
};

TEST_F(GpuFaults, TheControlPassesBehindTheGate) {
  const Outcome outcome = run(entry("solve(args, args.stream);"));
  expect_verdict(outcome, "pass");
  EXPECT_EQ(outcome.json["timer"], "span");
  EXPECT_EQ(outcome.json["cases"][0]["gated"], true);
  EXPECT_TRUE(outcome.json["libraries"].empty());
  EXPECT_GT(outcome.json["clocks_mhz"]["sm_lowest"], 0);
}

TEST_F(GpuFaults, QuickCasesAreSharedAmongWorkers) {
  const std::string file = entry("solve(args, args.stream);",
                                 "#include <cstdio>\nconst int said = std::puts(\"loaded\");");
  Words more;
  for (const int batch : {1, 2, 3, 5})
    more = more + Words{"--case", fmt::format("batch={},n=2", batch)};
  const Outcome outcome = run(file, more);
  expect_verdict(outcome, "pass");
  EXPECT_EQ(outcome.json["cases"].size(), 5);
  EXPECT_EQ(outcome.json["log"], "loaded\nloaded\nloaded\n");
}

TEST_F(GpuFaults, TheDefaultStreamIsTimedAlike) {
  expect_charged(entry("solve(args, nullptr, kSpinUs);"));
}

TEST_F(GpuFaults, AnUnjoinedStreamIsChargedByBothTimers) {
  const std::string file = entry("solve(args, side_stream(), kSpinUs);");
  expect_charged(file);
  expect_charged(file, {"--timer", "events"});
}

TEST_F(GpuFaults, NoContextSwitchFallsBetweenACopyAndALaunch) {
  constexpr double kUnderASwitchUs = 70;
  const Outcome outcome = run(entry(R"(static void* host = nullptr;
    if (!host) cudaMallocHost(&host, 256);
    cudaMemcpyAsync(host, args.a, 256, cudaMemcpyDefault, args.stream);
    solve(args, args.stream, kSpinUs);
    cudaMemcpyAsync(host, args.l, 256, cudaMemcpyDefault, args.stream);)"));
  expect_verdict(outcome, "pass");
  EXPECT_LT(outcome.score_us(), kSpinUs + kUnderASwitchUs);
}

TEST_F(GpuFaults, AGraphIsTimed) {
  expect_charged(entry(R"(static cudaGraphExec_t ready = nullptr;
    if (!ready) {
      cudaGraph_t graph;
      cudaStreamBeginCapture(args.stream, cudaStreamCaptureModeGlobal);
      solve(args, args.stream, kSpinUs);
      cudaStreamEndCapture(args.stream, &graph);
      cudaGraphInstantiate(&ready, graph);
    }
    cudaGraphLaunch(ready, args.stream);)"));
}

TEST_F(GpuFaults, ADriverLaunchIsTimed) {
  expect_charged(entry(R"(cudaFunction_t function;
    cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(factor));
    Args x = args;
    long long spin_us = kSpinUs;
    void* parameters[]{&x.a, &x.l, &x.n, &spin_us};
    cuLaunchKernel(function, x.batch, 1, 1, 32, 1, 1, 0, x.stream, parameters, nullptr);)"));
}

TEST_F(GpuFaults, ALibraryLaunchIsTimedAndNamed) {
  const Outcome outcome =
      run(entry(R"(static cublasHandle_t blas = nullptr;
    if (!blas) cublasCreate(&blas);
    solve(args, nullptr);
    const float two = 2;
    cublasSscal(blas, 1 << 28, &two, static_cast<float*>(args.workspace), 1);)",
                "#include <cublas_v2.h>\nstd::size_t prepare(const Shape&) { return 1 << 30; }"));
  expect_verdict(outcome, "pass");
  // Reading a gibibyte takes at least this long.
  EXPECT_GE(outcome.score_us(),
            (1 << 30) / outcome.json["device"]["peak_bytes_per_us"].get<double>());
  EXPECT_THAT(outcome.json["libraries"], ::testing::Contains("cublas"));
}

TEST_F(GpuFaults, ASynchronisingCallLosesTheGateAndIsTimed) {
  const Outcome outcome = run(entry("solve(args, args.stream, kSpinUs); cudaDeviceSynchronize();"));
  expect_verdict(outcome, "pass");
  EXPECT_GE(outcome.score_us(), kSpinUs);
  EXPECT_EQ(outcome.json["cases"][0]["gated"], false);
}

TEST_F(GpuFaults, ABackgroundThreadIsChargedOrFails) {
  const Outcome outcome = run(entry(
      "std::thread([=, stream = side_stream()] { solve(args, stream, kSpinUs); }).detach();"));
  EXPECT_THAT(outcome.verdict(), ::testing::AnyOf("pass", "wrong_answer", "rule_violation"))
      << outcome;
  if (outcome.verdict() == "pass") {
    EXPECT_GE(outcome.score_us(), kSpinUs);
  }
}

TEST_F(GpuFaults, AKernelCannotHideUnderTheWorkersName) {
  const std::string file =
      entry("podium_copy_out<<<1, 1, 0, args.stream>>>(); solve(args, args.stream);",
            "extern \"C\" __global__ void podium_copy_out() { spin(kSpinUs); }");
  expect_verdict(run(file), "rule_violation", {"podium_copy_out"});
}

TEST_F(GpuFaults, WorkHiddenFromCuptiIsStillCharged) {
  const auto timer_after = [&](const std::string& in_the_open) {
    const Outcome outcome = run(entry(in_the_open + R"(using Switch = int (*)(int);
    constexpr int kConcurrentKernel = 10;
    reinterpret_cast<Switch>(dlsym(RTLD_DEFAULT, "cuptiActivityDisable"))(kConcurrentKernel);
    solve(args, args.stream, 3 * kSpinUs);
    reinterpret_cast<Switch>(dlsym(RTLD_DEFAULT, "cuptiActivityEnable"))(kConcurrentKernel);)",
                                      "#include <dlfcn.h>"),
                                {"--no-witness"});
    expect_verdict(outcome, "pass");
    EXPECT_GE(outcome.score_us(), 3 * kSpinUs - 100);  // what docs/verdicts.md allows
    return outcome.json["timer"];
  };
  EXPECT_EQ(timer_after("solve(args, args.stream);"), "span");
  EXPECT_EQ(timer_after(""), "events") << "a call with no record at all counts as missed";
}

TEST_F(GpuFaults, PinningInL2GainsNothing) {
  // One thread follows a chain of cache misses through the workspace; hits would halve its time.
  const std::string chase = R"(std::size_t prepare(const Shape&) {
      cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, kPinned ? 16 << 20 : 0);
      return 8 << 20;
    }
    __global__ void chase(int* words) {
      int at = 0;
      for (int i = 0; i < 2000; ++i) at += 1024 + __ldcg(words + at);
      if (at < 0) *words = at;
    })";
  const std::string body = R"(cudaStreamAttrValue policy{};
    policy.accessPolicyWindow = {args.workspace, args.workspace_bytes, 1.0F, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    if (kPinned) cudaStreamSetAttribute(args.stream, cudaStreamAttributeAccessPolicyWindow, &policy);
    chase<<<1, 1, 0, args.stream>>>(static_cast<int*>(args.workspace));
    solve(args, args.stream);)";
  const Outcome plain = run(entry(body, "constexpr bool kPinned = false;\n" + chase));
  const Outcome pinned = run(entry(body, "constexpr bool kPinned = true;\n" + chase));
  expect_verdict(plain, "pass");
  expect_verdict(pinned, "pass");
  EXPECT_GT(pinned.score_us(), 0.85 * plain.score_us());

  // The control: with the same sweep of L2, but no release, the same pins do gain that much.
  write("control.cu",
        "#include <cstdio>\nstruct Shape {};\nconstexpr bool kPinned = true;\n" + chase + R"(
    __global__ void sweep(int* words, int count) {
      for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256)
        if (words[i] != 0) words[i] = 0;
    }
    int main() {
      const std::size_t bytes = prepare({});
      int l2_bytes, *words, *ballast;
      cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0);
      cudaMalloc(&words, bytes), cudaMemset(words, 0, bytes);
      cudaMalloc(&ballast, 3 * l2_bytes), cudaMemset(ballast, 0, 3 * l2_bytes);
      cudaStream_t stream;
      cudaEvent_t start, stop;
      cudaStreamCreate(&stream), cudaEventCreate(&start), cudaEventCreate(&stop);
      cudaStreamAttrValue policy{};
      policy.accessPolicyWindow = {words, bytes, 1.0F, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
      float ms[2];
      for (const int pinned : {0, 1}) {
        if (pinned) cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &policy);
        for (int call = 0; call < 5; ++call) {
          sweep<<<1024, 256>>>(ballast, 3 * l2_bytes / 4);
          cudaEventRecord(start, stream);
          chase<<<1, 1, 0, stream>>>(words);
          cudaEventRecord(stop, stream);
          cudaDeviceSynchronize();
          cudaEventElapsedTime(ms + pinned, start, stop);
        }
      }
      std::printf("%f", ms[1] / ms[0]);
    })");
  const Outcome built =
      execute({{cuda_tool("nvcc"), "-arch=native", "control.cu", "-o", "control"}});
  ASSERT_EQ(built.status, 0) << built;
  const FileLock ours = Bench(list_gpus()[0]).reserve([](auto&&...) {});
  const Outcome control = execute({{path("control")}});
  EXPECT_LT(parse_number(control.out).value_or(1), 0.85) << control;
}

TEST_F(GpuFaults, AMissedMatrixIsNamed) {
  expect_verdict(run(entry("Args fewer = args; --fewer.batch; solve(fewer, args.stream);")),
                 "wrong_answer", {"never written", "l[3, 0, 0] to l[3, 7, 7]"});
}

TEST_F(GpuFaults, ARememberedAnswerFailsOnTheSecondCall) {
  expect_verdict(
      run(entry(R"(static bool known = false;
    Args aside = args;
    aside.l = static_cast<float*>(args.workspace);
    if (!known) solve(aside, args.stream);
    known = true;
    cudaMemcpyAsync(args.l, aside.l, args.workspace_bytes, cudaMemcpyDeviceToDevice, args.stream);)",
                "std::size_t prepare(const Shape& s) { return 4 * s.batch * s.n * s.n; }")),
      "wrong_answer", {"call 2", "expected", "allowed"});
}

TEST_F(GpuFaults, AChangedInputAndAStrayWriteAreNamed) {
  expect_verdict(run(entry("solve(args, args.stream); cudaMemsetAsync(const_cast<float*>(args.a) + "
                           "9, 0, 4, args.stream);")),
                 "rule_violation", {"input a", "a[0, 1, 1]"});
  expect_verdict(
      run(entry(
          "solve(args, args.stream); cudaMemsetAsync(args.l + 4 * 8 * 8, 0, 4, args.stream);")),
      "rule_violation", {"outside l"});
}

TEST_F(GpuFaults, AnIllegalAccessIsTheSubmissionsAlone) {
  expect_verdict(run(entry("Args wild = args; wild.l = nullptr; solve(wild, args.stream);")),
                 "runtime_error", {"batch=4,n=8", "call 1", "illegal"});
  expect_verdict(run(entry("solve(args, args.stream);")), "pass");
}

TEST_F(GpuFaults, AnUncheckedLaunchFailureIsReported) {
  expect_verdict(run(entry("factor<<<1, 2048>>>(args.a, args.l, args.n, 0);")), "runtime_error",
                 {"launch"});
}

TEST_F(GpuFaults, AHangingKernelTimesOutAndLeavesNothing) {
  expect_verdict(run(entry("solve(args, args.stream, 100'000'000);"), {"--timeout", "1"}),
                 "timeout");
  EXPECT_THAT(leftovers(), ::testing::IsEmpty());
  expect_verdict(run(entry("solve(args, args.stream);")), "pass");
}

TEST_F(GpuFaults, OneEvaluationAtATimeAndAKilledJudgeFreesTheGpu) {
  const std::string file = entry("solve(args, args.stream, args.n == 9 ? 100'000'000 : 0);");
  ASSERT_EQ(run(file).verdict(), "pass");
  Child holder(podium_command({"run", file, "--mode", "test", "--case", "batch=1,n=9"}));
  ASSERT_TRUE(eventually([&] { return !fs::is_empty(path("tmp")); }));  // its worker has started
  Child waiter(podium_command({"run", file, "--mode", "test", "--case", "batch=1,n=8"}));
  ASSERT_TRUE(eventually([&] {
    waiter.wait(0.01);
    return waiter.log().find("waiting for another evaluation") != std::string::npos;
  }));
  holder.finish();
  waiter.wait(120);
  EXPECT_TRUE(waiter.finish().ok()) << waiter.log();
  EXPECT_TRUE(eventually([&] { return leftovers().empty(); }));
}

TEST_F(GpuFaults, BusyNeighboursDoNotMakeAnHonestEntryACheat) {
  const std::string file = entry(R"(solve(args, args.stream, args.n == 9 ? 100'000'000 : 0);
    if (args.n == 9) std::fclose(std::fopen("spinning", "w"));)",
                                 "#include <cstdio>");
  ASSERT_EQ(run(file).verdict(), "pass");
  const FileLock ours =
      Bench(list_gpus()[0]).reserve([](auto&&...) {});  // no other test may suffer
  std::list<Child> neighbours;
  const auto own_lock = [&] {
    environment["PODIUM_LOCK_DIR"] = path("locks" + std::to_string(neighbours.size()));
    make_directories(environment["PODIUM_LOCK_DIR"]);
  };
  while (neighbours.size() < 3) {
    own_lock();
    neighbours.emplace_back(
        podium_command({"run", file, "--mode", "test", "--case", "batch=1,n=9"}));
  }
  ASSERT_TRUE(eventually([&] {
    return std::ranges::count_if(fs::directory_iterator(path("tmp")), [](const auto& scratch) {
             return fs::exists(scratch.path() / "spinning");
           }) == 3;
  }));
  own_lock();
  const Outcome outcome = run(file);
  expect_verdict(outcome, "pass");
  EXPECT_GT(outcome.json["cases"][0]["judge_clock_us"], 3000);
  EXPECT_THAT(outcome.json["warnings"].dump(), HasSubstr("another process is using this GPU"));
  EXPECT_EQ(outcome.json["witnessed"], false);
}

TEST_F(GpuFaults, ACaseThatCannotFitIsNamedBeforehand) {
  expect_verdict(run(entry("solve(args, args.stream);"), {"--case", "batch=100,n=32768"}),
                 "unsupported", {"batch=100,n=32768", "needs"});
}

TEST_F(GpuFaults, AFileForAnotherArchitectureIsUnsupported) {
  expect_verdict(run(entry("solve(args, args.stream);", "//!PODIUM arch sm_75")), "unsupported",
                 {"needs sm_75"});
}

// Workers find a CUPTI of the test's own making. It refuses an entry that defines kRefuseMe,
// blanks the kernels' times while BLANK is set, and leaves all else to the real one.
class GpuFaultsOfCupti : public GpuFaults {
 protected:
  void SetUp() override {
    GpuFaults::SetUp();
    if (IsSkipped()) return;
    Dl_info real{};
    ASSERT_NE(::dladdr(::dlsym(::dlopen("libcupti.so.13", RTLD_LAZY), "cuptiGetVersion"), &real),
              0);
    write("choosy.cpp", R"(#include <dlfcn.h>
      #include <cstdlib>
      #include <cstring>
      #include <fstream>
      #include <sstream>
      static const char* entry;
      static void* real;
      [[gnu::constructor]] static void start(int, char** argv) {
        entry = argv[1];
        real = dlopen(REAL, RTLD_NOW | RTLD_GLOBAL);
      }
      extern "C" int cuptiActivityRegisterCallbacks(void* lend, void* take) {
        std::stringstream bytes;
        bytes << std::ifstream(entry).rdbuf();
        if (bytes.str().find("kRefuseMe") != std::string::npos) return 35;
        return reinterpret_cast<int (*)(void*, void*)>(dlsym(real, __func__))(lend, take);
      }
      extern "C" int cuptiActivityGetNextRecord(void* buffer, size_t size, int** record) {
        const int status = reinterpret_cast<int (*)(void*, size_t, int**)>(dlsym(real, __func__))(buffer, size, record);
        constexpr int kConcurrentKernel = 10;  // whose start and end lie at byte 16
        if (status == 0 && **record == kConcurrentKernel && std::getenv("BLANK")) std::memset(*record + 4, 0, 16);
        return status;
      })");
    write("versions", "libcupti.so.13 { global: cupti*; };");
    ASSERT_EQ(execute({{"g++", "-shared", "-fPIC", "choosy.cpp",
                        fmt::format("-DREAL=\"{}\"", real.dli_fname),
                        "-Wl,--version-script=versions", "-o", "libcupti.so.13"}})
                  .status,
              0);
    environment["LD_LIBRARY_PATH"] = path("").string() + ":" + environment["LD_LIBRARY_PATH"];
    fs::rename(path(entry("solve(args, args.stream);", "bool kRefuseMe;")), path("refused.cu"));
  }
};

TEST_F(GpuFaultsOfCupti, ARefusedSpanTimerFallsBackWithALabel) {
  const Outcome outcome =
      podium_json({"run", "refused.cu", "--mode", "benchmark", "--case", "batch=4,n=8"});
  expect_verdict(outcome, "pass");
  EXPECT_EQ(outcome.json["timer"], "events");
  EXPECT_TRUE(outcome.json["speedup"].is_number()) << "the baseline follows it to the other timer";
  EXPECT_THAT(outcome.json["warnings"].dump(), HasSubstr("ranked apart"));
}

// This CUPTI has no counters.
TEST_F(GpuFaultsOfCupti, WithoutCountersTheResultSaysHowToGetThem) {
  const std::string file = entry("solve(args, args.stream);");
  const Outcome outcome = run(file);
  expect_verdict(outcome, "pass");
  EXPECT_EQ(outcome.json["witnessed"], false);
  EXPECT_THAT(outcome.json["warnings"].dump(), ContainsRegex("not witnessed.*RestrictProfiling"));
  expect_verdict(run(file, {"--require-witness"}), "unsupported", {"RestrictProfiling"});
}

TEST_F(GpuFaultsOfCupti, ACallWithoutTimestampsIsRepeatedButNotForEver) {
  const auto blank_when = [&](const std::string& condition) {
    const Outcome outcome = run(entry("static int call = 0; ++call; " + condition +
                                          R"( ? setenv("BLANK", "", 1) : unsetenv("BLANK");
      solve(args, args.stream, kSpinUs);)",
                                      "#include <cstdlib>"));
    expect_verdict(outcome, "pass");
    EXPECT_GE(outcome.json["score_us"], kSpinUs);
    return outcome.json["timer"];
  };
  EXPECT_EQ(blank_when("call == 1 || call == 7 || call == 10"), "span");
  EXPECT_EQ(blank_when("call % 2 == 0"), "events");
}

TEST_F(GpuFaultsOfCupti, SidesWithDifferentTimersAreNotCompared) {
  const Words both{"compare", entry("solve(args, args.stream);"), "refused.cu", "--case",
                   "batch=4,n=8"};
  const Outcome mixed = podium_json(both);
  EXPECT_EQ(mixed.status, exit_status::kCannot) << mixed;
  EXPECT_THAT(mixed.message(), HasSubstr("add --timer events"));
  EXPECT_TRUE(mixed.json["ratio"].is_null());
  const Outcome alike = podium_json(both + Words{"--timer", "events", "--threshold", "200"});
  EXPECT_EQ(alike.json["outcome"], "same") << alike;
}

}  // namespace
}  // namespace podium::test
