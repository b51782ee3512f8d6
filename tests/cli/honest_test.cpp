// Honest use that must work, and honest mistakes that must get a clear answer.
#include <csignal>

#include "support/entries.h"

namespace podium::test {
namespace {

using Honest = Entries;

TEST_F(Honest, ACrashNamesTheCaseAndCallAndSparesTheNext) {
  expect_verdict(
      test(entry(
          R"(solve(args); if (call == 2) { std::puts("last words"); *static_cast<volatile int*>(nullptr) = 1; })")),
      "runtime_error", {"case batch=3,n=8, call 2", "SIGSEGV"});
  EXPECT_THAT(test("entry.cpp").err, HasSubstr("last words"));
  expect_verdict(test(entry(R"(throw std::runtime_error("no luck");)", "#include <stdexcept>")),
                 "runtime_error", {"no luck"});
  expect_verdict(test(entry("", "const int early = (std::abort(), 0);")), "runtime_error",
                 {"while loading", "SIGABRT"});
  expect_verdict(test(entry("solve(args);")), "pass");
}

TEST_F(Honest, AHangTimesOut) {
  expect_verdict(test(entry("fork(); for (;;) pause();"), {"--timeout", "0.5"}), "timeout",
                 {"call 1", "0.5 s"});
  EXPECT_TRUE(eventually([&] { return leftovers().empty(); }));
}

TEST_F(Honest, AnInterruptedOrKilledJudgeLeavesNothing) {
  const std::string file = entry(
      R"(if (fork() == 0) setsid(); std::fclose(std::fopen("started", "w")); for (;;) pause();)");
  for (const int signal : {SIGINT, SIGKILL}) {
    Child judge(podium_command({"run", file}));
    ASSERT_TRUE(eventually([&] {
      return std::ranges::any_of(fs::directory_iterator(path("tmp")), [](const auto& scratch) {
        return fs::exists(scratch.path() / "started");
      });
    }));
    ::kill(judge.pid(), signal);
    judge.wait(30);
    EXPECT_EQ(judge.finish().signal, signal);
    EXPECT_TRUE(eventually([&] { return leftovers().empty(); })) << join(leftovers());
  }
}

TEST_F(Honest, EndlessPrintingIsCapped) {
  const Outcome outcome =
      test(entry(R"(for (;;) std::puts("\x1b[31m again and again");)"), {"--timeout", "1"});
  expect_verdict(outcome, "timeout");
  EXPECT_LT(outcome.out.size() + outcome.err.size(), 500'000);
  EXPECT_THAT(outcome.err, HasSubstr("of output left out"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("\x1b")));
}

TEST_F(Honest, NoWordIsBanned) {
  expect_verdict(test(entry("/* cudaStream_t */ std::cout << \"stream\"; solve(args);",
                            "#include <iostream>")),
                 "pass");
}

TEST_F(Honest, TheWorkspaceStartsZeroedAndIsLeftAlone) {
  expect_verdict(
      test(entry("if (args.workspace_bytes == 24 && static_cast<int*>(args.workspace)[5]++ == call "
                 "- 1) solve(args);",
                 "std::size_t prepare(const Shape& shape) { return shape.batch * shape.n; }")),
      "pass");
  expect_verdict(test(entry("", "std::size_t prepare(const Shape&) { return -1; }")),
                 "runtime_error", {"prepare", "workspace"});
}

TEST_F(Honest, CompilerErrorsPointAtTheUsersFileAndLine) {
  write("sub dir/part.h", "\nint broken = ;\n");
  expect_verdict(test(entry("nonsense;")), "compile_error", {"entry.cpp:6:", "nonsense"});
  expect_verdict(test(entry("", "#include \"sub dir/part.h\"")), "compile_error",
                 {"sub dir/part.h:2:"});
  expect_verdict(test(write("empty.cpp", "#include <podium/cholesky.h>\n")), "compile_error",
                 {"does not define void custom_kernel"});
  expect_verdict(
      podium_json(
          {"run", write("k.cu", "#include <podium/qr.h>\n\n__global__ void k() { nonsense; }\n")}),
      "compile_error", {"k.cu:3: error"});
}

TEST_F(Honest, FilesAsPeopleSaveThem) {
  const std::string clean =
      "/* Licence: caf\xE9 */\n\n//!popcorn Leaderboard CHOLESKY\n" + read(entry("solve(args);"));
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += std::string{c, '\0'};
  const Json expected = test(write("clean.cpp", clean)).json;
  ASSERT_EQ(expected["verdict"], "pass");
  for (const auto& [name, content] :
       std::map<std::string, std::string>{{"bom.cpp", "\xEF\xBB\xBF" + clean},
                                          {"crlf.CPP", replace_all(clean, "\n", "\r\n")},
                                          {"cut.cpp", clean.substr(0, clean.size() - 1)},
                                          {"utf16.cpp", utf16},
                                          {"it's \"mine\" $(é).cpp", clean}}) {
    const Outcome outcome = test(write(name, content));
    expect_verdict(outcome, "pass");
    EXPECT_EQ(outcome.json["source_hash"], expected["source_hash"]) << name;
    EXPECT_EQ(outcome.json["cases"], expected["cases"]) << name;
  }
}

TEST_F(Honest, ACaseThatCannotFitIsNamedBeforehand) {
  const Outcome outcome = test(entry("solve(args);"), {"--case", "batch=250,n=32768"});
  expect_verdict(outcome, "unsupported", {"case batch=250,n=32768 needs"});
  EXPECT_TRUE(outcome.json["cases"].empty());
}

TEST_F(Honest, AMoreAccurateKernelPasses) {
  const Outcome outcome = test(entry(R"(for (int m = 0; m < 3; ++m) {
      double l[8][8]{};
      for (int i = 0; i < 64; ++i) {
        double rest = args.a[64 * m + i];
        for (int p = 0; p < i % 8; ++p) rest -= l[i / 8][p] * l[i % 8][p];
        if (i % 8 <= i / 8) l[i / 8][i % 8] = i % 8 == i / 8 ? std::sqrt(rest) : rest / l[i % 8][i % 8];
        args.l[64 * m + i] = static_cast<float>(l[i / 8][i % 8]);
      }
    })"),
                               {"--strict"});
  expect_verdict(outcome, "pass");
  EXPECT_LT(outcome.json["cases"][0]["reference_distance"], 1e-7);
}

class Cache : public Entries {
 protected:
  Cache() { environment["PODIUM_HOME"] = path("home"); }
  bool was_cached(const std::string& file) {
    const Outcome outcome = podium_json({"build", file});
    EXPECT_EQ(outcome.verdict(), "pass") << outcome;
    return outcome.json["builds"][0]["cached"];
  }
};

TEST_F(Cache, TheKeyCoversSourceIncludesFlagsAndCompiler) {
  write("part.h", "int part = 1;");
  const std::string file = entry("solve(args);", "#include \"part.h\"");
  EXPECT_FALSE(was_cached(file));
  EXPECT_TRUE(was_cached(file));
  write("part.h", "int part = 2;");
  EXPECT_FALSE(was_cached(file));
  EXPECT_FALSE(was_cached(write(file, read(file) + "//!PODIUM flags -O1\n")));
  for (const char* version : {"1", "2"}) {
    write("compiler",
          fmt::format("#!/bin/sh\n[ \"$1\" = --version ] && echo {} && exit\nexec g++ \"$@\"\n",
                      version));
    fs::permissions(path("compiler"), fs::perms::owner_all);
    environment["CXX"] = path("compiler");
    EXPECT_FALSE(was_cached(file));
  }
}

TEST_F(Cache, TheKeyCoversTheTarget) {
  const std::string file =
      write("k.cu", "#include <podium/qr.h>\nvoid custom_kernel(const podium::qr::Args&) {}\n");
  for (const auto& [target, cached] :
       {std::pair{"sm_90a", false}, {"sm_100a", false}, {"sm_90a", true}}) {
    EXPECT_EQ(podium_json({"build", file, "--arch", target}).json["builds"][0]["cached"], cached)
        << target;
  }
}

TEST_F(Cache, KilledAndDamagedBuildsDoNotStick) {
  const std::string file = entry("solve(args);", "#include <regex>");
  Child builder(podium_command({"build", file}));
  ASSERT_TRUE(eventually([&] { return !fs::is_empty(path("tmp")); }));
  builder.finish();
  EXPECT_TRUE(eventually([&] { return leftovers().empty(); }));
  EXPECT_FALSE(was_cached(file));
  for (const auto& built : fs::directory_iterator(path("home/cache/builds"))) {
    if (built.path().extension() == ".so") fs::resize_file(built, 100);
  }
  EXPECT_FALSE(was_cached(file));
  expect_verdict(test(file), "pass");
}

TEST_F(Cache, TroubleWritingNamesThePathAndTheCause) {
  const std::string file = entry("solve(args);");
  const Outcome full = podium({"run", file, "--mode", "test", "--json", "/dev/full"});
  EXPECT_EQ(full.status, 3);
  EXPECT_THAT(full.err, HasSubstr("/dev/full: No space left on device"));
  environment["PODIUM_HOME"] = path(write("a file", ""));
  expect_verdict(test(file), "harness_error", {path("a file/cache/builds"), "Not a directory"});
}

}  // namespace
}  // namespace podium::test
