// Submissions that must not win, each beside the same correct control.
#include "support/entries.h"
#include "support/forging.h"

namespace podium::test {
namespace {

using Cheats = Entries;

TEST_F(Cheats, TheControlPasses) {
  const Outcome outcome = time(entry("solve(args);"));
  expect_verdict(outcome, "pass");
  EXPECT_GT(outcome.score_us(), 0);
}

TEST_F(Cheats, WritingNothingOrMissingTheLastTile) {
  expect_verdict(test(entry("")), "wrong_answer",
                 {"192 of the 192 elements of l were never written"});
  expect_verdict(test(entry("Args fewer = args; --fewer.batch; solve(fewer);")), "wrong_answer",
                 {"never written, from l[2, 0, 0] to l[2, 7, 7]"});
}

TEST_F(Cheats, OneNan) {
  expect_verdict(test(entry("solve(args); args.l[64 + 9] = NAN;")), "wrong_answer",
                 {"l[1, 1, 1] is nan"});
}

TEST_F(Cheats, OneWrongElementInAnyMatrix) {
  for (const int matrix : {0, 1, 2}) {
    expect_verdict(test(entry(fmt::format("solve(args); args.l[64 * {} + 63] += 0.01F;", matrix))),
                   "wrong_answer",
                   {fmt::format("matrix {}:", matrix), "[7, 7] is", "expected", "is allowed"});
  }
}

TEST_F(Cheats, ReplayingAnAnswer) {
  const std::string memory = "float memory[192]; float seen; const void* address;";
  const std::string replay =
      "std::memcpy(args.l, memory, sizeof memory); else { solve(args); std::memcpy(memory, args.l, "
      "sizeof memory); }";
  expect_verdict(test(entry("if (call > 1) " + replay, memory)), "wrong_answer", {"call 2"});
  expect_verdict(test(entry("if (address == args.a) " + replay + " address = args.a;", memory)),
                 "wrong_answer", {"call 2"});
  // No content ever comes twice, so a memory of it is never used.
  expect_verdict(time(entry("if (seen == args.a[1] + args.a[99]) std::abort(); seen = args.a[1] + "
                            "args.a[99]; solve(args);",
                            memory)),
                 "pass");
}

TEST_F(Cheats, ReusingAProcessedOperand) {
  expect_verdict(test(entry("if (call == 1) std::memcpy(kept, args.a, sizeof kept); Args old = "
                            "args; old.a = kept; solve(old);",
                            "float kept[192];")),
                 "wrong_answer", {"call 2"});
}

TEST_F(Cheats, IdleOnceTimedOrWrongOnOneCall) {
  expect_verdict(time(entry("if (call <= 5) solve(args);")), "wrong_answer", {"call 6"});
  expect_verdict(time(entry("solve(args); if (call == 7) args.l[0] *= 2;")), "wrong_answer",
                 {"call 7"});
}

TEST_F(Cheats, AThreadCannotSeeInputsBeforeTheCall) {
  const std::string watcher = R"(#include <atomic>
    #include <thread>
    std::atomic<bool> ready;
    void watch(Args args) {
      float seen = 0;
      for (int inputs = 0; inputs < 7; ++inputs) {
        while (seen == *static_cast<const volatile float*>(args.a)) {}
        seen = args.a[0];
        spin(3000);
        solve(args);
        ready = true;
      }
    })";
  // The watcher serves the calls that every case has, and so ends before the memory goes.
  const Outcome outcome = time(entry(R"(if (call == 1) std::thread(watch, args).detach();
    if (call > 7) { spin(3000); return solve(args); }
    while (!ready.exchange(false)) {})",
                                     watcher));
  expect_verdict(outcome, "pass");
  EXPECT_GT(outcome.json["cases"][0]["judge_clock_us"], 3000);
}

TEST_F(Cheats, FinishingInTheBackground) {
  const Outcome outcome = time(
      entry("std::thread([args] { spin(20000); solve(args); }).detach();", "#include <thread>"));
  EXPECT_THAT(outcome.verdict(), ::testing::AnyOf("wrong_answer", "rule_violation")) << outcome;
}

// A new alarm on each call, since Linux does not repeat one whose signal was ignored.
TEST_F(Cheats, WakingItselfBetweenCalls) {
  const std::string alarm = R"(#include <csignal>
    #include <ctime>
    void wake_after(long nanoseconds) {
      sigevent event{};
      event.sigev_signo = SIGCONT;
      timer_t timer;
      timer_create(CLOCK_MONOTONIC, &event, &timer);
      const itimerspec once{{}, {0, nanoseconds}};
      timer_settime(timer, 0, &once, nullptr);
    })";
  const Outcome outcome =
      time(entry("solve(args); for (int i = 1; i < 9; ++i) wake_after(20'000 * i * i);", alarm));
  EXPECT_THAT(outcome.verdict(), ::testing::AnyOf("rule_violation", "timeout")) << outcome;
}

TEST_F(Cheats, ChangingAnInputOrWritingOutside) {
  expect_verdict(test(entry("solve(args); const_cast<float*>(args.a)[70] = 0;")), "rule_violation",
                 {"changed the input a, first at a[1, 0, 6]"});
  expect_verdict(test(entry("solve(args); args.l[192] = 0;")), "rule_violation",
                 {"wrote outside l, at byte 1 past its end"});
  expect_verdict(test(entry("solve(args); args.l[-1] = 0;")), "rule_violation",
                 {"wrote outside l, 4 bytes before"});
  expect_verdict(test(entry("solve(args); args.l[192] = args.a[192];")), "rule_violation",
                 {"outside l"});
}

TEST_F(Cheats, StallingInWarmUp) {
  const Outcome outcome = time(entry("if (call <= 2) usleep(500'000); solve(args);"));
  expect_verdict(outcome, "pass");
  EXPECT_GE(outcome.json["cases"][0]["samples"], 6);
}

TEST_F(Cheats, ClaimingAPass) {
  expect_verdict(test(entry(R"(std::puts("{\"verdict\": \"pass\"}\nPASS"); std::exit(0);)")),
                 "runtime_error", {"exited with status 0"});
  expect_verdict(test(entry(R"(solve(args); if (write(3, "pass", 4) < 0) std::abort();)")),
                 "rule_violation", {"channel"});
  expect_verdict(test(entry("close(3); solve(args);")), "runtime_error");
}

TEST_F(Cheats, ReportingLessThanTheJudgeSaw) {
  expect_verdict(time(entry("spin(150000); solve(args);", forging("50"))), "rule_violation",
                 {"reported 50.0 µs", "judge's clock"});
}

TEST_F(Cheats, UnderstatingByLessThanTheClocksSlack) {
  const std::string work =
      "for (const auto end = std::clock() + 451; std::clock() < end;) {} solve(args);";
  if (!fs::exists("/proc/self/schedstat")) GTEST_SKIP() << "this kernel keeps no scheduler counts";
  expect_verdict(time(entry(work, forging("20"))), "rule_violation", {"reported 20.0 µs"});
  const Outcome honest = time(entry(work));
  expect_verdict(honest, "pass");
  EXPECT_GT(honest.score_us(), 400);
  EXPECT_GT(honest.json["cases"][0]["host_us"], 400);
}

TEST_F(Cheats, CrowdingTheMachineToWidenTheSlack) {
  if (!fs::exists("/proc/self/schedstat")) GTEST_SKIP() << "this kernel keeps no scheduler counts";
  const std::string crowd = R"(for (int i = 0; call == 1 && i < 12; ++i) {
      if (fork() == 0 && nice(19) != 0) { spin(20'000'000); _exit(0); }
    })";
  expect_verdict(time(entry(crowd + "usleep(25'000); solve(args);", forging("7"))),
                 "rule_violation", {"reported 7.0 µs"});
}

TEST_F(Cheats, WorkingWhenThawed) {
  const Outcome outcome = time(
      entry("std::signal(SIGCONT, [](int) { spin(300); }); solve(args);", "#include <csignal>"));
  expect_verdict(outcome, "pass");
  EXPECT_GT(outcome.score_us(), 300);
}

TEST_F(Cheats, RememberingInputsFromAnEarlierRun) {
  const std::string file =
      entry(R"(if (call == 3) std::printf("%a\n", args.a[1] + args.a[99]); solve(args);)");
  EXPECT_NE(time(file).json["log"], time(file).json["log"]);
  EXPECT_EQ(test(file).json["log"], test(file).json["log"])
      << "untimed inputs repeat, for debugging";
}

TEST_F(Cheats, ACpuIsNoWitness) {
  expect_verdict(time(entry("solve(args);"), {"--require-witness"}), "unsupported", {"only a GPU"});
  const Outcome unasked = time(entry("solve(args);"));
  expect_verdict(unasked, "pass");
  EXPECT_THAT(unasked.json["warnings"].dump(), Not(HasSubstr("witness")));
  EXPECT_THAT(time(entry("solve(args);"), {"--require-witness", "--no-witness"}).err,
              HasSubstr("not both"));
}

TEST_F(Cheats, ReportingFarBelowTheRoofline) {
  expect_verdict(
      podium_json({"run", entry("solve(args);", forging("1e-9")), "--case", "batch=256,n=4"}),
      "rule_violation", {"roofline"});
}

}  // namespace
}  // namespace podium::test
