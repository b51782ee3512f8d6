// Python candidates of a batch: workers forked from a warm interpreter, and shared object files.
#include "process/warm_start.h"
#include "support/problems.h"

namespace podium::test {
namespace {

class HeadStart : public PythonProblems {
 protected:
  void SetUp() override {
    PythonProblems::SetUp();
    if (!confines_by_landlock()) GTEST_SKIP() << "this kernel offers no Landlock";
    environment["PODIUM_HOME"] = path("home");
  }

  std::string candidate(const std::string& name, const std::string& at_import) {
    return write(name, "#!POPCORN leaderboard cholesky\nimport os, sys, torch\n" + at_import +
                           "\ndef custom_kernel(data):\n    return torch.linalg.cholesky(data)\n");
  }

  // It prints when its source was compiled, to the nanosecond, and what the compiler saw.
  std::string extension(const std::string& name, const std::string& more = "") {
    return candidate(name, fmt::format(R"py(import ctypes
from torch.utils.cpp_extension import load_inline
os.environ["CXX"] = "{}"
library = ctypes.CDLL(load_inline("e", '#include <value.h>\nextern "C" long stamp() {{ return STAMP; }} extern "C" int value() {{ return VALUE; }}', is_python_module=False, no_implicit_headers=True))
print(library.value(), library.stamp())
{})py",
                                       path("tools/g++").string(), more));
  }

  std::map<std::string, Json> test_all(const Words& arguments) {
    return judge_all(arguments + Words{"--mode", "test", "--case", "batch=2,n=4", "--jobs", "1"});
  }
};

TEST_F(HeadStart, AForkIsAsContainedAsANewInterpreter) {
  const std::string look = fmt::format(R"py(import socket, tempfile
def denied(action):
    try:
        action()
    except OSError:
        return True
assert not hasattr(torch, "spoilt") and os.getpgid(0) == os.getpid()
torch.spoilt = True
assert denied(lambda: open("{0}/key").read()) and denied(lambda: open("{0}/new", "w"))
assert denied(lambda: open("{0}/home/data/podium.sqlite")) and denied(socket.socket)
assert tempfile.gettempdir() == os.environ["HOME"]
status = [line for line in open("/proc/self/status") if line.startswith(("CapEff", "NoNew", "Seccomp", "Umask", "SigIgn"))]
print(status, open("/proc/self/limits").read(), sorted(os.environ), len(os.listdir("/proc/self/fd")))
print("forked" if "podium_worker.warm" in open("/proc/self/cmdline").read() else "new")
)py",
                                       path("").string());
  write("key", "secret");
  auto warm = test_all(
      {candidate("a.py", look), candidate("b.py", look + "#"), candidate("crash.py", "os.abort()"),
       candidate("hang.py", "os.fork()\nwhile True: pass"), "--sealed", "--compile-timeout", "4"});
  expect(warm["a.py"], "pass");
  expect(warm["b.py"], "pass");
  expect(warm["crash.py"], "runtime_error", "SIGABRT");
  expect(warm["hang.py"], "timeout");
  EXPECT_TRUE(eventually([&] { return leftovers().empty(); }));

  environment["PODIUM_COLD_START"] = "1";
  const Json cold = test_all({"a.py", "--sealed"})["a.py"];
  EXPECT_EQ(warm["b.py"]["containment"], cold["containment"]);
  EXPECT_EQ(warm["b.py"]["log"], replace_all(cold["log"], "\nnew\n", "\nforked\n"));
  EXPECT_NE(warm["b.py"]["log"], cold["log"]);
}

TEST_F(HeadStart, TheNextWorkerStartsEarlyUnlessTimedAndLoadsInItsOwnTurn) {
  // When its process started, and when its import began and ended, in seconds since boot.
  const std::string tell = R"py(import time
now = lambda: time.clock_gettime(time.CLOCK_BOOTTIME)
began = now()
time.sleep(1)
print([int(open("/proc/self/stat").read().split()[21]) / os.sysconf("SC_CLK_TCK"), began, now()])
)py";
  const Words files{candidate("a.py", tell), candidate("b.py", tell + "#"),
                    candidate("c.py", tell + "##")};
  const auto times_of = [](const Json& result) {
    return Json::parse(result["log"].get<std::string>());
  };
  auto tested = test_all(files);
  EXPECT_LT(times_of(tested["c.py"])[0], times_of(tested["b.py"])[2]);
  EXPECT_GT(times_of(tested["c.py"])[1], times_of(tested["b.py"])[2]);
  auto timed = judge_all(files + Words{"--case", "batch=2,n=4", "--no-baseline", "--jobs", "1"});
  EXPECT_GT(times_of(timed["c.py"])[0], times_of(timed["b.py"])[2]);
}

TEST_F(HeadStart, AnObjectIsSharedUntilWhatItReadChangesAndCannotBePlanted) {
  write("tools/g++", "#!/bin/sh\nexec g++ \"$@\" -DSTAMP=$(date +1%N)\n");
  fs::permissions(path("tools/g++"), fs::perms::owner_all);
  write("my headers/value.h", "#define VALUE 1\n");
  environment["CPLUS_INCLUDE_PATH"] = "my headers";
  // The first one spoils every object that it can reach, and asks the judge for what it cannot.
  const std::string spoils =
      fmt::format(R"py(import gc, glob, json, base64
for name in glob.glob("{0}/**/*.*o*", recursive=True) + glob.glob("{0}/**/*.shared", recursive=True):
    try:
        "e.so" in name or open(name, "wb").close()
    except OSError:
        pass
judge = next(x for x in gc.get_objects() if type(x).__name__ == "SharedObjects")
def ask(script, files):
    return judge._ask(json.dumps(dict(script=base64.b64encode(script).decode(), files=files)).encode())
assert ask(b"echo 1 >object", {{}}) == (b"+", b"1\n")
assert ask(b"ln -s {1} object", {{}}) == ask(b"echo >object", {{"../planted": ""}}) == (b"", b"")
)py",
                  path("home/cache").string(), path("home/data/podium.sqlite").string());
  auto results = test_all(
      {extension("first.py", spoils), extension("edited.py", "# an edit"),
       write("broken.py", replace_all(read("edited.py"), "return VALUE", "return nothing"))});
  expect(results["first.py"], "pass");
  expect(results["edited.py"], "pass");
  expect(results["broken.py"], "compile_error", "nothing");
  const std::string printed = results["edited.py"]["log"];
  EXPECT_THAT(printed, ContainsRegex("^1 1[0-9]{9}\n"));
  EXPECT_THAT(results["first.py"]["log"].get<std::string>(), HasSubstr(printed));

  write("my headers/value.h", "#define VALUE 2\n");
  EXPECT_THAT(test("edited.py").json.value("log", ""), ContainsRegex("^2 "));
}

TEST_F(HeadStart, BuildToolsGetTheirVariablesAndTheDriversLibrary) {
  write("cuda/lib64/stubs/libcuda.so", "");
  environment["TVM_FFI_CUDA_ARCH_LIST"] = "10.0a";
  environment["MATHDX_HOME"] = "mathdx";
  const Outcome outcome = test(candidate("a.py", fmt::format(R"py(
from podium_worker.ninja_hook import link_with_the_driver
for rule in "compile", "cuda_compile":
    print("-lcuda " in link_with_the_driver(f"ldflags = -shared\nrule {{rule}}\n", "{}"))
print(os.environ["TVM_FFI_CUDA_ARCH_LIST"], os.environ["MATHDX_HOME"]))py",
                                                             path("cuda").string())));
  EXPECT_EQ(outcome.json["log"], "False\nTrue\n10.0a " + path("mathdx").string() + "\n") << outcome;
}

}  // namespace
}  // namespace podium::test
