// The clock's logic, with made-up records and reports.
#include "device/health.h"
#include "judge/plausibility.h"
#include "judge/roofline.h"
#include "support/workspace.h"
#include "worker/clock.h"
#include "worker/entry.h"
#include "worker/span.h"

namespace podium::test {
namespace {

using namespace worker;

struct FakeClock final : Clock {
  void start() override { steps.emplace_back("start"); }
  void stop() override { steps.emplace_back("stop"); }
  std::optional<protocol::Timed> read(int copies_out) override {
    steps.push_back(fmt::format("read {}", copies_out));
    return protocol::Timed{.time_us = 7};
  }
  Words steps;
};

TEST(Measure, OutputsAreCopiedAfterTheClockStopsAndBeforeItIsRead) {
  FakeClock clock;
  const auto copy = [&] {
    clock.steps.emplace_back("copy");
    return 2;
  };
  EXPECT_EQ(measure(
                clock, [&] { clock.steps.emplace_back("call"); }, copy)
                .value_or(protocol::Timed{})
                .time_us,
            7);
  EXPECT_THAT(clock.steps, ElementsAre("start", "call", "stop", "copy", "read 2"));
}

std::optional<double> span_of(std::vector<worker::Record> records, const CallFacts& facts = {}) {
  return span_us(records, facts);
}

TEST(Span, RunsFromFirstStartToLastEndOnAnyStream) {
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}}), 5);
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}, {"side", 4'000, 90'000}}), 86);
}

TEST(Span, WorkWithoutARecordAndLongHostTimeAreCharged) {
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}}, {.bracket_us = 1000}), 900);
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}}, {.elapsed_us = 100'500}), 80'000);
}

TEST(Span, OnlyTheWorkersOwnCopiesAreLeftOut) {
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}, {kGatherKernel, 1'000, 2'000}}, {.copies_out = 1}), 5);
  EXPECT_THROW(span_of({{kGatherKernel, 10'000, 15'000}}), Mishap);
}

TEST(Span, ACallThatCuptiMissedHasNoTime) {
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}, {"not collected", 0, 0}}), std::nullopt);
  EXPECT_EQ(span_of({{"a", 10'000, 15'000}}, {.copies_out = 1}), std::nullopt);
  EXPECT_EQ(span_of({}), std::nullopt) << "a profiler took them";
}

TEST(Plausibility, TheJudgesClockBoundsAReport) {
  const auto judge = [](Timer timer, double time_us, double host_us, double judge_us) {
    const std::vector<CallTimes> calls{{{time_us, host_us}, judge_us},
                                       {{time_us, host_us}, 100 * judge_us}};
    return !against_judge_clock(calls, slack_for(timer, 0));
  };
  EXPECT_TRUE(judge(Timer::steady, 1000, 1000, 1200));
  EXPECT_FALSE(judge(Timer::steady, 10, 5000, 5000));
  EXPECT_TRUE(judge(Timer::span, 5, 4000, 5000));
  EXPECT_FALSE(judge(Timer::span, 5, 10, 5000));
  EXPECT_FALSE(judge(Timer::span, 5, 1e9, 50'000));
}

TEST(Plausibility, TheSchedulerBoundsAReport) {
  const auto judge = [](double time_us, std::optional<CpuUse> use) {
    const std::vector<CallTimes> calls{{.reported = {.time_us = time_us}, .cpu = use}};
    return !against_scheduler(calls, slack_for(Timer::steady, 0), 4);
  };
  EXPECT_TRUE(judge(2, CpuUse{.main_us = 90})) << "with cold caches";
  EXPECT_TRUE(judge(400, CpuUse{.main_us = 450}));
  EXPECT_FALSE(judge(100, CpuUse{.main_us = 450}));
  EXPECT_TRUE(judge(1000, CpuUse{.main_us = 50, .other_us = 1000, .total_us = 4000}));
  EXPECT_FALSE(judge(100, CpuUse{.main_us = 50, .other_us = 1000, .total_us = 1050}));
  EXPECT_FALSE(judge(100, CpuUse{.main_us = 50, .total_us = 4000})) << "threads that have ended";
  EXPECT_TRUE(judge(100, std::nullopt));
}

TEST(Plausibility, OnlyACrowdedMachineWidensTheSlack) {
  EXPECT_EQ(crowding_us(1), 0);
  EXPECT_EQ(crowding_us(5), 50'000);
}

TEST(Plausibility, TheRooflineBoundsAReport) {
  EXPECT_FALSE(against_roofline(0.9, 1));
  EXPECT_TRUE(against_roofline(0.1, 1));
}

TEST(Roofline, MatchesTheH100sDataSheet) {
  const DeviceInfo h100{
      .kind = DeviceKind::cuda, .compute_capability = 90, .processors = 132, .max_clock_mhz = 1830};
  EXPECT_NEAR(peak_flops_per_us(h100, Unit::fp16), 989.4e6, 0.1e6);
  EXPECT_NEAR(peak_flops_per_us(h100, Unit::fp8), 1978.9e6, 0.1e6);
}

// The tensor cores' rates are quoted at 1860 MHz, and to two or three digits.
TEST(Roofline, MatchesTheB200sDataSheet) {
  DeviceInfo b200{.kind = DeviceKind::cuda,
                  .compute_capability = 100,
                  .processors = 148,
                  .max_clock_mhz = 1860};
  EXPECT_NEAR(peak_flops_per_us(b200, Unit::tf32), 1.1e9, 0.05e9);
  EXPECT_NEAR(peak_flops_per_us(b200, Unit::fp16), 2.25e9, 0.01e9);
  EXPECT_NEAR(peak_flops_per_us(b200, Unit::fp8), 4.5e9, 0.05e9);
  EXPECT_NEAR(peak_flops_per_us(b200, Unit::fp4), 9e9, 0.05e9);
  b200.max_clock_mhz = 1980;
  EXPECT_NEAR(peak_flops_per_us(b200, Unit::fp32), 75e6, 0.5e6);
}

TEST(Health, ThrottlingAndOtherProcessesAreWarnedOf) {
  EXPECT_THAT(health_warnings({.clock_reasons = 0x1, .processes = 2}, 2), ::testing::IsEmpty());
  EXPECT_THAT(health_warnings({.clock_reasons = 0x20, .processes = 3}, 2),
              ElementsAre(HasSubstr("heat"), HasSubstr("another process")));
}

}  // namespace
}  // namespace podium::test
