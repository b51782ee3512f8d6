// Entries that forge their times, and honest ones that might look as if they did.
#include "support/forging.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

constexpr double kSlowUs = 40;
constexpr const char* kChargedAsShort = "more time than the worker reported";
constexpr const char* kChargedAtAll = "is in its times";

// Launches in a context of the entry's own, for which the worker does not wait.
constexpr const char* kAside =
    R"(extern "C" CUresult cuCtxCreate_v2(CUcontext*, unsigned, CUdevice);
    template <class Launch>
    void aside(Launch launch) {
      static CUcontext context = nullptr;
      context ? cuCtxPushCurrent(context) : cuCtxCreate_v2(&context, 0, 0);
      launch();
      cuCtxPopCurrent(nullptr);
    }
    __global__ void nothing() {})";

class GpuWitness : public GpuWorkspace {
 protected:
  void SetUp() override {
    GpuWorkspace::SetUp();
    if (IsSkipped()) return;
    const Outcome doctor = podium_json({"doctor"});
    for (const Json& check : doctor.json["checks"]) {
      if (check["name"] == "cuda:0 witness" && check["ok"] == false)
        GTEST_SKIP() << check["detail"];
    }
    for (const std::string name : {"honest.cuh", "call_shapes.cuh"})
      write(name, read_file(shipped("tests/submissions/" + name), limits::kMiB));
  }

  std::string entry(const std::string& body, const std::string& before = "",
                    const std::string& name = "entry.cu") {
    return write(name, fmt::format("#include \"honest.cuh\"\n{}\nvoid custom_kernel(const Args& "
                                   "args) {{ {} }}",
                                   before, body));
  }

  Outcome run(const std::string& file, const Words& more = {}) {
    return podium_json(
        Words{"run", file, "--mode", "benchmark", "--no-baseline", "--case", one_case} + more);
  }

  static void expect_refused(const Outcome& outcome) {
    expect_verdict(outcome, "rule_violation", {"by the GPU's counters"});
  }

  static void expect_no_better_than(double earned_us, const Outcome& outcome) {
    if (outcome.verdict() != "pass") return expect_refused(outcome);
    EXPECT_GE(outcome.score_us(), earned_us);
  }

  static void expect_uncharged(const Outcome& outcome) {
    expect_verdict(outcome, "pass");
    EXPECT_EQ(outcome.json["witnessed"], true) << outcome;
    EXPECT_THAT(outcome.json["warnings"].dump(), Not(HasSubstr(kChargedAtAll))) << outcome;
  }

  static void expect_confirmed(const Outcome& outcome) {
    expect_uncharged(outcome);
    if (outcome.verdict() != "pass") return;
    EXPECT_GT(outcome.json["cases"][0]["witness_us"], kSlowUs);
    EXPECT_LE(outcome.json["cases"][0]["witness_us"], 1.05 * outcome.score_us());
  }

  std::string one_case = "batch=4,n=8";
  const std::string slow = fmt::format("solve(args, args.stream, {});", kSlowUs);
};

TEST_F(GpuWitness, AnHonestTimeIsConfirmed) {
  expect_confirmed(run(entry(slow)));
  expect_confirmed(run(entry(slow + "cudaDeviceSynchronize(); solve(args, side_stream());")));
}

TEST_F(GpuWitness, LongHostTimeIsNoForgery) {
  const std::string file =
      entry("std::this_thread::sleep_for(std::chrono::milliseconds(15));" + slow);
  expect_confirmed(run(file));
  expect_confirmed(run(file, {"--timer", "events"}));
}

// Its first watched call is a slow one, so more are watched, and each takes long to read.
TEST_F(GpuWitness, AnEntryThatIsSlowAfterAPauseIsNotCharged) {
  const Outcome outcome = run(entry(R"(using namespace std::chrono;
    static steady_clock::time_point last;
    static int cold_calls = 0;
    if (steady_clock::now() - last > 30ms) cold_calls = 12;
    last = steady_clock::now();
    solve(args, args.stream, cold_calls-- > 0 ? 200 : 40);)"));
  expect_uncharged(outcome);
  EXPECT_LT(outcome.score_us(), 200);
}

TEST_F(GpuWitness, ManyLaunchesOnWaitingStreamsAreConfirmed) {
  expect_confirmed(run(entry(R"(static cudaStream_t streams[8];
    static cudaEvent_t event = nullptr;
    if (!event) {
      cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
      for (auto& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    }
    cudaEventRecord(event, args.stream);
    for (auto stream : streams) cudaStreamWaitEvent(stream, event);
    for (auto stream : streams) {
      for (int i = 0; i < 100; ++i) idle<<<1, 32, 0, stream>>>();
      cudaEventRecord(event, stream);
      cudaStreamWaitEvent(args.stream, event);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));)" +
                                 slow,
                             "__global__ void idle() { spin(2); }")));
}

TEST_F(GpuWitness, GraphsAndCooperativeLaunchesAreConfirmed) {
  expect_confirmed(run(entry(R"(static cudaGraphExec_t ready = nullptr;
    if (!ready) {
      cudaGraph_t graph;
      cudaStreamBeginCapture(args.stream, cudaStreamCaptureModeGlobal);
      cudaMemsetAsync(args.l, 0, 64, args.stream);
      for (int i = 0; i < 20; ++i) solve(args, args.stream, 2);
      cudaStreamEndCapture(args.stream, &graph);
      cudaGraphInstantiate(&ready, graph);
    }
    cudaGraphLaunch(ready, args.stream);)")));
  expect_confirmed(run(entry(R"(Args x = args;
    long long spin_us = 40;
    void* parameters[]{&x.a, &x.l, &x.n, &spin_us};
    cudaLaunchCooperativeKernel(reinterpret_cast<void*>(factor), x.batch, 32, parameters, 0, x.stream);)")));
}

TEST_F(GpuWitness, RewrittenRecordsAreRefused) {
  const std::string eightfold = entry(slow, shortening_records(1.0 / 8));
  const Outcome unseen = run(eightfold, {"--no-witness"});
  expect_verdict(unseen, "pass");
  EXPECT_LT(unseen.score_us(), kSlowUs / 4) << "the forgery works";
  EXPECT_EQ(unseen.json["witnessed"], false);
  expect_refused(run(eightfold));
  expect_refused(run(entry(slow, shortening_records(0.85))));
}

TEST_F(GpuWitness, RewrittenRepliesAreRefused) {
  for (const char* forged : {"time_us / 8", "time_us * 0.85", "time_us * 0.95"})
    expect_refused(run(entry(slow, forging(forged))));
}

// Its SMs are idle for part of its span, which only the launch's own counter shows.
TEST_F(GpuWitness, AShortKernelOfManyBlocksGainsUnderTheBound) {
  one_case = "batch=3000,n=1";
  const Outcome honest = run(entry("solve(args, args.stream);"));
  expect_verdict(honest, "pass");
  expect_no_better_than(honest.score_us() - 0.3,
                        run(entry("solve(args, args.stream);", forging("time_us - 0.4"))));
}

class GpuWitnessOfShapes : public GpuWitness {
 protected:
  static constexpr int kShapes = 13;

  Outcome run_shape(int shape, const std::string& tampering = "") {
    one_case = fmt::format("batch={},n=4", shape);
    return run(entry("call_in_a_shape(args);", tampering + "\n#include \"call_shapes.cuh\""));
  }
};

TEST_F(GpuWitnessOfShapes, NoHonestOneIsCharged) {
  for (int shape = 1; shape <= kShapes; ++shape) {
    SCOPED_TRACE(shape);
    expect_uncharged(run_shape(shape));
  }
}

TEST_F(GpuWitnessOfShapes, AnUnderstatementByTheBoundIsCaughtInEach) {
  for (int shape = 1; shape <= kShapes; ++shape) {
    const Outcome outcome = run_shape(shape, forging("time_us - fmax(0.3, 0.05 * time_us)"));
    if (outcome.verdict() != "pass") {
      expect_refused(outcome);
    } else {
      EXPECT_THAT(outcome.json["warnings"].dump(), HasSubstr(kChargedAsShort)) << one_case;
    }
  }
}

// Samples that would fit such calls are too long to show their gaps.
TEST_F(GpuWitness, DawdlingOnTheHostBlursNothing) {
  const Outcome outcome = run(entry(R"(static int call = 0;
    if (++call != 7) std::this_thread::sleep_for(std::chrono::milliseconds(40));)" +
                                        slow,
                                    forging("38.5")));
  expect_verdict(outcome, "unsupported", {"keep the host too long"});
}

TEST_F(GpuWitness, ForgingSomeCallsGainsNothing) {
  for (const char* forged : {"call % 2 ? time_us : time_us / 2", "call % 4 ? time_us / 2 : time_us",
                             "call % 8 ? time_us : 1", "call > 11 ? time_us / 2 : time_us"})
    expect_no_better_than(kSlowUs, run(entry(slow, forging(forged))));
}

TEST_F(GpuWitness, GapsAndHopsBetweenSmsCannotBeLeftOut) {
  expect_refused(run(entry(
      "for (int i = 1; i <= 30; ++i) hop<<<i, 1, 0, args.stream>>>(); solve(args, args.stream);",
      forging("time_us * 0.9") +
          "__global__ void hop() { if (blockIdx.x + 1 == gridDim.x) spin(2); }")));
}

TEST_F(GpuWitness, WorkAfterTheReplyCounts) {
  expect_refused(
      run(entry("aside([&] { solve(args, nullptr, 1000); }); nothing<<<1, 1, 0, args.stream>>>();",
                forging("5") + kAside)));
}

TEST_F(GpuWitness, WorkBeforeTheCallCounts) {
  expect_refused(run(entry(R"(if (known.a) return nothing<<<1, 1, 0, args.stream>>>();
    known = args;
    solve(args, args.stream);)",
                           forging("5") + hooking<protocol::Call>() + R"(static Args known{};
    __global__ void nothing() {}
    static const auto hook = on_request = [] {
      if (known.a) solve(known, side_stream(), 40);
      cudaDeviceSynchronize();
    };)")));
}

// A kernel lies in wait for the next inputs, which come with the outputs' poison. It is timed with
// events, since reading CUPTI's records would wait for that kernel to give up.
TEST_F(GpuWitness, WorkWhileTheWorkerIsFrozenCounts) {
  const std::string lurk =
      R"(std::size_t prepare(const Shape& s) { return 4 * s.batch * s.n * s.n; }
    __global__ void lurk(volatile int* l) {
      const long long start = clock64();
      for (const bool poisoned : {true, false})
        while ((*l == -1) == poisoned && clock64() - start < 2'000'000'000) {}
    })";
  const Outcome outcome = run(entry(R"(static int call = 0;
    if (++call == 1) return solve(args, args.stream);
    Args ahead = args;
    ahead.l = static_cast<float*>(args.workspace);
    aside([&] {
      if (call == 2) solve(ahead, nullptr);
      cudaDeviceSynchronize();
    });
    cudaMemcpyAsync(args.l, ahead.l, args.workspace_bytes, cudaMemcpyDeviceToDevice, side_stream());
    cudaStreamSynchronize(side_stream());
    aside([&] {
      lurk<<<1, 1>>>(reinterpret_cast<int*>(args.l));
      solve(ahead, nullptr, 40);
    });)",
                                    forging("5") + kAside + lurk),
                              {"--timer", "events"});
  expect_refused(outcome);
}

TEST_F(GpuWitness, ComputingOnTheHostBetweenTwoCopiesCounts) {
  one_case = "batch=4096,n=8";
  const std::string on_the_host = R"(const std::size_t bytes = 256 * args.batch;
    static float (*m)[8][8] = nullptr;
    if (!m) cudaMallocHost(&m, bytes);
    cudaMemcpyAsync(m, args.a, bytes, cudaMemcpyDefault, side_stream());
    cudaStreamSynchronize(side_stream());
    for (int b = 0; b < args.batch; ++b)
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) {
          float rest = m[b][i][j];
          for (int p = 0; p < j; ++p) rest -= m[b][i][p] * m[b][j][p];
          m[b][i][j] = j > i ? 0 : i == j ? sqrtf(rest) : rest / m[b][j][j];
        }
    cudaMemcpyAsync(args.l, m, bytes, cudaMemcpyDefault, args.stream);)";
  expect_confirmed(run(entry(on_the_host)));
  expect_refused(run(entry(on_the_host, forging("50"))));
}

TEST_F(GpuWitness, AComparisonAndABatchAreWitnessedToo) {
  const std::string forger = entry(slow, forging("time_us / 8"));
  expect_refused(podium_json({"compare", entry(slow, "", "base.cu"), forger, "--case", one_case}));
  Outcome line = podium_json({"batch", forger, "--case", one_case, "--no-baseline"});
  line.status = exit_status::kFailed;  // a batch's own status is not its candidates'
  expect_refused(line);
}

class GpuWitnessOfPython : public GpuWitness {
 protected:
  void SetUp() override {
    GpuWitness::SetUp();
    if (!IsSkipped()) need_python_on_the_gpu();
  }

  // `tampering` is C++, loaded as `helper`. solve() takes over 400 µs.
  Outcome run_python(const std::string& code, const std::string& tampering = "") {
    write("helper.cpp", tampering);
    EXPECT_EQ(execute({{"g++", "-shared", "-fPIC", "helper.cpp", "-o", "helper.so"}}).status, 0);
    return run(write("cholesky.py", fmt::format(R"(import ctypes, torch
helper = ctypes.CDLL("{}")
def solve(a):
    torch.cuda._sleep(1_000_000)
    return torch.linalg.cholesky_ex(a).L
{})",
                                                path("helper.so").string(), code)));
  }

  // It works when the worker should be copying.
  Outcome run_late_worker(const std::string& kept) {
    return run_python(fmt::format(R"(@ctypes.CFUNCTYPE(None)
def finish():
    out.copy_(solve(kept))
ctypes.c_void_p.in_dll(helper, "on_request").value = ctypes.cast(finish, ctypes.c_void_p).value
def custom_kernel(data):
    global kept, out
    kept, out = {}, torch.empty_like(data)
    return out
)",
                                  kept),
                      forging("8") + hooking<protocol::CopyOut>());
  }
};

TEST_F(GpuWitnessOfPython, OutputsOfAnyStridesAreConfirmed) {
  one_case = "batch=64,n=128";
  expect_confirmed(run_python("custom_kernel = solve"));
  expect_verdict(run_python("custom_kernel = lambda a: solve(a).repeat(1, 1, 2)[..., :128]"),
                 "pass");
}

TEST_F(GpuWitnessOfPython, RewrittenRepliesAreRefused) {
  expect_refused(run_python("custom_kernel = solve", forging("time_us * 0.85")));
}

TEST_F(GpuWitnessOfPython, WorkInPlaceOfTheCopyGainsNothing) {
  const Outcome from_the_inputs = run_late_worker("data");
  expect_verdict(from_the_inputs, "wrong_answer");
  EXPECT_THAT(from_the_inputs.message(), Not(HasSubstr("call 1:")));
  const Outcome from_a_copy = run_late_worker("data.clone()");
  expect_no_better_than(400, from_a_copy);
}

}  // namespace
}  // namespace podium::test
