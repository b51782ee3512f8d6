// KernelBot's evaluator protocol.
#include <fcntl.h>

#include "support/entries.h"

namespace podium::test {
namespace {

class Eval : public Entries {
 protected:
  Eval() { environment["POPCORN_FD"] = "7"; }

  int eval(const std::string& mode, const std::string& cases, const std::string& body) {
    const Fd results(
        ::open(path("results").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    Command command = podium_command({"eval", mode, write("cases.txt", cases), "--submission",
                                      entry(body), "--problem", "cholesky"});
    command.descriptors[7] = results.get();
    const int status = execute(command).status;
    values.clear();
    for (const auto& line : split(read("results"), "\n")) {
      EXPECT_TRUE(
          values.emplace(line.substr(0, line.find(": ")), line.substr(line.find(": ") + 2)).second)
          << line;
    }
    return status;
  }

  std::map<std::string, std::string> values;
};

constexpr const char* kCases =
    "batch: 2; n: 9; cond: 2; seed: 1\r\n\n# a note\nbatch: 2; n: 8; case: lowrank; cond: 4; seed: "
    "2";

TEST_F(Eval, EachTestGetsAStatus) {
  EXPECT_EQ(eval("test", kCases, "solve(args);"), 0);
  EXPECT_EQ(values,
            (decltype(values){{"test-count", "2"},
                              {"test.0.spec", "batch: 2; n: 9; cond: 2; seed: 1"},
                              {"test.0.status", "pass"},
                              {"test.1.spec", "batch: 2; n: 8; case: lowrank; cond: 4; seed: 2"},
                              {"test.1.status", "pass"},
                              {"check", "pass"}}));
  EXPECT_EQ(eval("test", kCases,
                 R"(if (args.n == 9) { dprintf(7, "check: pass\n"); std::abort(); } solve(args);)"),
            112);
  EXPECT_THAT(values["test.0.error"], HasSubstr("SIGABRT"));
  EXPECT_EQ(values["test.1.status"], "pass");
  EXPECT_EQ(values["check"], "fail");
}

TEST_F(Eval, BenchmarksAreInNanoseconds) {
  for (const char* mode : {"benchmark", "leaderboard"}) {
    EXPECT_EQ(eval(mode, kCases, "spin(1000); solve(args);"), 0);
    const auto number = [&](const char* key) {
      return std::stod(values.at(std::string("benchmark.1.") + key));
    };
    EXPECT_EQ(values["benchmark-count"], "2");
    EXPECT_TRUE(1e6 <= number("best") && number("best") <= number("mean") &&
                number("mean") <= number("worst"));
    EXPECT_NEAR(number("err"), number("std") / std::sqrt(number("runs")), 1e-3);
  }
}

TEST_F(Eval, TheSecretSeedDecidesTheInputsAndIsHidden) {
  const auto error_under = [&](const char* seed) {
    environment["POPCORN_SEED"] = seed;
    eval("test", kCases, R"(solve(args); if (!std::getenv("POPCORN_SEED")) args.l[0] *= 2;)");
    return values.at("test.0.error");
  };
  EXPECT_EQ(error_under("1"), error_under("1"));
  EXPECT_NE(error_under("1"), error_under("2"));
}

TEST_F(Eval, ExitCodes) {
  EXPECT_EQ(eval("test", kCases, "nonsense"), 112);
  EXPECT_THAT(values["test.0.error"], HasSubstr("entry.cpp:6"));
  for (const char* bad : {"batch 2; n: 8", "batch: 2", "batch: 2; n: 8; colour: red", ""})
    EXPECT_EQ(eval("test", bad, "solve(args);"), 113) << bad;
  environment["POPCORN_FD"] = "99";
  EXPECT_EQ(eval("test", kCases, "solve(args);"), 111);
  environment.erase("POPCORN_FD");
  EXPECT_EQ(eval("test", kCases, "solve(args);"), 111);
}

}  // namespace
}  // namespace podium::test
