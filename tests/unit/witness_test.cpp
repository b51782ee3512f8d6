// The witness's logic, with made-up samples and reports.
#include <numeric>

#include "judge/arena.h"
#include "judge/testimony.h"
#include "problem/problem.h"
#include "spec/cases.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

// Samples of 2 µs, written in order.
class Trace {
 public:
  Trace& add(CounterSample sample, int count = 1) {
    for (sample.sent_bytes += 5000; count > 0; --count) {
      sample.start_us = 2.0 * static_cast<double>(samples_.size());
      sample.end_us = sample.start_us + 2;
      samples_.push_back(sample);
    }
    return *this;
  }
  Trace& idle(int count = 50) { return add({}, count); }
  Trace& work(double us, int count = 1) { return add({.sm_us = us, .compute_us = us}, count); }
  Trace& turn() { return idle().add({.switching_us = 2}, 60); }
  Trace& judge(double blocks = 0) { return turn().add({.sm_us = 2, .blocks = blocks}).work(2, 20); }

  [[nodiscard]] Sighting seen(double hiding_blocks = 0) const {
    return sight(samples_, hiding_blocks).value_or(Sighting{-1, -1});
  }

 private:
  std::vector<CounterSample> samples_;
};

TEST(Sighting, TheSpanCountsGapsButNotIdleEdgesOrTheJudge) {
  EXPECT_EQ(Trace().judge().turn().work(1.5).judge().seen().span_us, 1.5);
  EXPECT_EQ(Trace().judge().turn().work(0.5).idle(1).work(2).work(1).judge().seen().span_us, 5.5);
  EXPECT_EQ(
      Trace().judge().turn().add({.sm_us = 0.5, .switching_us = 1}).work(1).judge().seen().span_us,
      1.5)
      << "work that begins as the switch ends";
  EXPECT_EQ(Trace().judge().turn().judge().seen().span_us, -1) << "no work at all";
}

TEST(Sighting, WorkInAnyOtherTurnCounts) {
  EXPECT_GT(Trace().judge().turn().work(2).judge().turn().work(1).judge().seen().span_us, 400);
}

TEST(Sighting, WorkThatHopsAmongSmsIsSeenInItsLaunches) {
  EXPECT_EQ(Trace().judge().turn().add({.sm_us = 0.125, .compute_us = 2}, 3).judge().seen().span_us,
            3.5);
}

Sighting seen_after(std::initializer_list<CounterSample> opening) {
  Trace trace;
  trace.judge().turn();
  for (const CounterSample& sample : opening) trace.add(sample);
  return trace.work(2).judge().seen();
}

TEST(Sighting, ALongGraphsPreludeIsNoPartOfItsLaunches) {
  const CounterSample blip{.compute_us = 0.1};
  EXPECT_EQ(seen_after({blip, {}, {.sm_us = 0.7, .compute_us = 1}}).launches_us, 3);
  EXPECT_EQ(seen_after({blip, {.sm_us = 0.7, .compute_us = 1}}).launches_us, 3);
}

TEST(Sighting, TheLeadIsKnownUnlessAShortBlockLiesAnywhereInItsSample) {
  using ::testing::FieldsAre;
  EXPECT_THAT(seen_after({{.compute_us = 0.75}, {.sm_us = 2, .compute_us = 2}}).lead,
              FieldsAre(0.75, 0.75));
  EXPECT_THAT(seen_after({{.sm_us = 0.125, .compute_us = 0.875}}).lead, FieldsAre(0.75, 0.75));
  const Sighting vague = seen_after({{.compute_us = 0.25}, {.sm_us = 0.5, .compute_us = 2}});
  EXPECT_THAT(vague.lead, FieldsAre(0.25, 1.75));
  EXPECT_EQ(vague.launches_us, 4.25);
}

TEST(Sighting, ComputingOnTheHostIsSeenInItsCopies) {
  const auto seen_us = [](double bytes, int samples) {
    Trace trace;
    trace.judge().add({.sent_bytes = bytes}, samples).idle(500);
    return trace.add({.received_bytes = bytes}, samples).judge().seen().span_us;
  };
  EXPECT_GT(seen_us(100'000, 10), 1000);
  EXPECT_GT(seen_us(3000, 300), 1000) << "a trickle";
  EXPECT_EQ(seen_us(10'000, 10), -1) << "as much as launches and their records take";
}

TEST(Sighting, WaitingStreamsAreNoCopies) {
  const CounterSample fetching{.sent_bytes = 1200, .received_bytes = 17'000};
  Trace waiting;
  waiting.judge().idle(1000).turn();
  for (int i = 0; i < 20; ++i) waiting.add(fetching, 100).add({.sent_bytes = 30'000});
  EXPECT_EQ(waiting.work(2, 5).judge().seen().span_us, 10);

  Trace masked;
  masked.judge().add({.sent_bytes = 10'000, .received_bytes = 100'000}, 100).idle(500);
  EXPECT_GT(masked.add({.received_bytes = 100'000}, 10).judge().seen().span_us, 1000)
      << "a copy to the host behind a larger one from it";
}

TEST(Sighting, ACopyIsExcusedOnlyAfterTheJudgesOwnTurn) {
  Trace trace;
  trace.judge().turn().work(1).judge(4096).turn().work(2, 3).judge();
  EXPECT_EQ(trace.seen(4096).span_us, 1);
  EXPECT_EQ(trace.seen(4096).copy_us, 6);
  EXPECT_GT(trace.seen(8192).span_us, 400);
}

CallTimes call(double reported_us, std::optional<Sighting> seen = {}) {
  return {.reported = {.time_us = reported_us}, .seen = seen};
}

TEST(Testimony, AStrayCallIsChargedAndAHabitIsRefused) {
  const CallTimes honest = call(10, Sighting{9.75});
  const CallTimes forged = call(9.3, Sighting{9.75});
  EXPECT_EQ(credible_us(honest), 10);
  EXPECT_EQ(credible_us(forged), 9.75);
  std::vector calls(9, honest);
  calls.insert(calls.end(), 3, forged);
  EXPECT_FALSE(is_in_doubt(calls));
  EXPECT_FALSE(against_witness(calls));
  calls.push_back(forged);
  EXPECT_TRUE(is_in_doubt(calls));
  EXPECT_TRUE(against_witness(calls));
}

TEST(Testimony, BeingHonestOnlyWhenWatchedIsDoubted) {
  EXPECT_FALSE(is_in_doubt(std::vector{call(10), call(9.9), call(10, Sighting{9.75})}));
  EXPECT_TRUE(is_in_doubt(std::vector{call(9), call(9), call(10, Sighting{9.75})}));
  EXPECT_TRUE(is_in_doubt(std::vector{call(10)}));
}

std::vector<CallTimes> among_unwatched(double usual_us, std::initializer_list<double> watched_us) {
  std::vector calls(40, call(usual_us));
  for (const double us : watched_us) calls.push_back(call(us, Sighting{us - 0.5, 0, us + 0.63}));
  return calls;
}

TEST(Testimony, BeingHonestOnlyWhenWatchedIsChargedInFullOnAnyCard) {
  for (const int compute_capability : {90, 100}) {
    const auto charge_us = [&](std::initializer_list<double> watched_us) {
      return shortfall(among_unwatched(5, watched_us), {.compute_capability = compute_capability})
          .charge_us();
    };
    EXPECT_EQ(charge_us({40}), 35);
    EXPECT_EQ(charge_us({40, 40, 40, 40}), 35);
    EXPECT_EQ(charge_us({40, 5, 40, 40}), 35) << "one quick call does not clear it";
  }
}

// Some of the calls of an honest entry that waits on the host, on an H100.
TEST(Testimony, TwoQuickCallsBearOutTimesThatVary) {
  EXPECT_TRUE(is_in_doubt(among_unwatched(38.9, {51.7, 52.9, 58.1, 33.2, 45.1, 58.4, 50.8})));
  const auto calls = among_unwatched(38.9, {51.7, 52.9, 58.1, 33.2, 45.1, 58.4, 50.8, 38.5});
  EXPECT_FALSE(is_in_doubt(calls));
  EXPECT_EQ(shortfall(calls, {.compute_capability = 90}).charge_us(), 0);
}

// The figures are made up, to be like those of an honest call on two streams.
TEST(Testimony, TwoGlancesClearAnEntryThatWatchingSlows) {
  const auto charge_us = [](double usual_us, std::initializer_list<Sighting> glances) {
    auto calls = among_unwatched(usual_us, {12.1, 11.7, 12.3, 11.8});
    for (const Sighting& glance : glances) {
      calls.push_back(call(usual_us));
      calls.back().glanced_us = glanced_us(glance, 3);
    }
    const double found_us = shortfall(calls, {.compute_capability = 90}).charge_us();
    EXPECT_EQ(is_in_doubt(calls), found_us > 0);
    return found_us;
  };
  const Sighting quick{.span_us = 11.3};
  EXPECT_EQ(charge_us(10.6, {quick, {.span_us = 12.5}, quick}), 0);
  EXPECT_NEAR(charge_us(10.6, {quick}), 1.2, 1e-9);
  EXPECT_GT(charge_us(0.95 * 10.67, {quick, quick}), 0) << "short by 5%";
  EXPECT_GT(charge_us(10.6, {quick, {.span_us = 11.3, .copy_us = 9}}), 0) << "work in its copy";
  EXPECT_GT(charge_us(10.6, {quick, {.span_us = 11.3, .blur_us = 8.8}}), 0);
}

TEST(Testimony, GlancesDoNotExcuseAWatchedCallsOwnReport) {
  std::vector calls(4, call(9, Sighting{9.75, 0, 10.9}));
  calls.insert(calls.end(), 2, {.reported = {.time_us = 9}, .glanced_us = 9});
  EXPECT_TRUE(against_witness(calls));
  EXPECT_GT(shortfall(calls, {.compute_capability = 90}).watched_us, 0);
}

TEST(Testimony, ABlurredCallCountsAsNotSeen) {
  const auto stays_seen = [](double usual_us, double span_us, double blur_us) {
    std::vector calls{call(usual_us), call(usual_us),
                      call(5000, Sighting{.span_us = span_us, .blur_us = blur_us})};
    forget_blurred(calls);
    return calls.back().seen.has_value();
  };
  EXPECT_TRUE(stays_seen(10, 10, 0));
  EXPECT_FALSE(stays_seen(10, 10, 8)) << "though that one call's report was long";
  EXPECT_TRUE(stays_seen(10, 1000, 8));
  EXPECT_TRUE(stays_seen(1000, 10, 8)) << "host time that is charged";
}

TEST(Testimony, AReportBelowWhatTheLaunchesAllowIsCharged) {
  const auto shortfall_us = [](double reported_us, int compute_capability = 90) {
    return shortfall(std::vector{call(reported_us, Sighting{2, 0, 3.63})},
                     {.compute_capability = compute_capability})
        .watched_us;
  };
  EXPECT_EQ(shortfall_us(3), 0);
  EXPECT_NEAR(shortfall_us(2.4), 0.42, 1e-9);
  EXPECT_EQ(shortfall_us(2.4, 100), 0) << "its launches have not been measured";
}

TEST(Testimony, AnUnderstatementByTheBoundIsNeverClearedAtOnce) {
  const auto found = [](double reported_us, double launches_us) {
    return shortfall(std::vector{call(reported_us, Sighting{0, 0, launches_us})},
                     {.compute_capability = 90});
  };
  for (const double span_us : {2.0, 5.0, 6.0, 7.0, 10.0, 100.0}) {
    const double forged_us = span_us - std::max(0.3, 0.05 * span_us);
    EXPECT_TRUE(found(forged_us, span_us + 0.47).is_close) << span_us;
    EXPECT_GT(found(forged_us, span_us + 0.55).watched_us, 0) << span_us;
    EXPECT_FALSE(found(span_us, span_us + 0.7).is_close) << span_us;
  }
}

// The figures are those of a graph of five nodes on an H100, whose calls take 6.59 µs.
double graphs_charge_us(double reported_us, std::size_t count, Lead of_those,
                        std::initializer_list<Lead> of_others) {
  std::vector calls(count, call(reported_us, Sighting{.launches_us = 7.59, .lead = of_those}));
  for (const Lead& lead : of_others)
    calls.push_back(call(reported_us, Sighting{.launches_us = 7.59, .lead = lead}));
  return shortfall(calls, {.compute_capability = 90}).watched_us;
}
constexpr Lead kVague{0.17, 1.0};
constexpr Lead kPlain{0.27, 0.27};

TEST(Testimony, APreludeThatOneCallShowsIsAllowedToAllThatCouldHaveIt) {
  const Lead shown{0.67, 0.67};
  EXPECT_EQ(graphs_charge_us(6.59, 4, kVague, {shown}), 0);
  EXPECT_EQ(graphs_charge_us(6.59, 4, kVague, {{0.42, 0.9}}), 0) << "a part of it is enough";
  EXPECT_NEAR(graphs_charge_us(6.26, 4, kVague, {shown}), 0.132, 1e-3) << "short by 5%";
  EXPECT_NEAR(graphs_charge_us(6.26, 4, kVague, {{0.95, 0.95}}), 0.055, 1e-3) << "it has a limit";
  EXPECT_NEAR(graphs_charge_us(6.59, 4, kVague, {}), 0.161, 1e-3) << "no call shows one";
  EXPECT_NEAR(graphs_charge_us(6.59, 3, kVague, {kPlain, shown}), 0.161, 1e-3) << "one has none";
}

TEST(Testimony, APreludeThatManyCallsDoNotRuleOutIsAllowed) {
  EXPECT_EQ(graphs_charge_us(6.59, 16, kVague, {}), 0);
  EXPECT_NEAR(graphs_charge_us(6.26, 14, kVague, {{0, 0.67}, {0, 0.67}}), 0.132, 1e-3);
  EXPECT_EQ(graphs_charge_us(6.59, 15, kVague, {kPlain}), 0) << "a stray call";
  EXPECT_NEAR(graphs_charge_us(6.59, 14, kVague, {kPlain, kPlain}), 0.161, 1e-3);
}

TEST(Testimony, AMedianBelowNearlyAllWatchedCallsIsCharged) {
  const auto shortfall_of = [](std::initializer_list<double> watched_us) {
    std::vector calls(20, call(3));
    for (const double us : watched_us) calls.push_back(call(us, Sighting{2, 0, us + 0.63}));
    return shortfall(calls, {.compute_capability = 90});
  };
  EXPECT_EQ(shortfall_of({3.5, 3.5, 3.6, 3.5}).watched_us, 0);
  EXPECT_NEAR(shortfall_of({3.5, 3.5, 3.6, 3.5}).usual_us, 0.28, 1e-9);
  EXPECT_EQ(shortfall_of({3.5, 3.6, 2.9}).usual_us, 0) << "times that vary";
  EXPECT_EQ(shortfall_of({3.5, 3.5, 3.5, 3.5, 3.5, 3.5, 3.5, 3, 3}).usual_us, 0) << "and bad luck";
  EXPECT_NEAR(shortfall_of({3.5, 3.5, 3.5, 3.5, 3.5, 3.5, 3.5, 3.5, 3}).usual_us, 0.28, 1e-9);
}

TEST(Testimony, OnlyASlowCopyIsCharged) {
  const double allowance_us = copy_allowance_us({.peak_bytes_per_us = 4e6}, 1, 7'000'000);
  EXPECT_EQ(allowance_us, 10);
  EXPECT_EQ(excess_copy_us(std::vector{call(5, Sighting{5, 9})}, allowance_us), 0);
  EXPECT_EQ(excess_copy_us(std::vector{call(5, Sighting{5, 30})}, allowance_us), 20);
}

TEST(Testimony, EveryCaseHasAWitnessedCallAmongItsFewest) {
  const SecretSample sample;
  int witnessed = 0;
  for (std::size_t i = 0; i < stats::StopRule{}.min_samples; ++i) witnessed += sample.includes(i);
  EXPECT_EQ(witnessed, 1);
}

// A Cholesky case of 1×4×4 on the CPU, whose input is 0, 1, 2, …
class Places : public ::testing::Test {
 protected:
  struct Counting final : Problem {
    void generate(const Instance& instance, std::uint64_t /*key*/) const override {
      float* a = instance.data<float>("a", DType::f32, {1, 4, 4});
      std::iota(a, a + 16, 0.0F);
    }
    [[nodiscard]] Check check(const Instance& /*instance*/) const override { return {}; }
  };

  Places() {
    arena.draw(c, 0);
    arena.hand_over();
  }

  [[nodiscard]] std::vector<float> taken() {
    arena.take_outputs();
    EXPECT_FALSE(arena.forbidden_change());
    const auto* first = reinterpret_cast<const float*>(arena.own(l));
    return {first, first + 5};
  }

  const std::unique_ptr<Device> device = open_device(describe_cpu());
  const Spec spec = catalog().resolve("cholesky");
  const Case c = make_plan(spec, DeviceKind::cpu, Mode::test, "", {"batch=1,n=4"}).tests[0];
  const Counting problem;
  Arena arena{*device, problem, spec, c};
  const Tensor a = arena.layout().tensors[0];
  const Tensor l = arena.layout().tensors[1];
  const Memory shared =
      device->map_shared(Fd(::dup(arena.descriptor())), arena.layout().memory_bytes);
};

TEST_F(Places, AViewOfAnInputIsTakenBeforeTheInputsAreHidden) {
  ASSERT_FALSE(arena.accept({.places = {{1, a.offset, {16, 1, 4}}}}));
  EXPECT_EQ(arena.hide_inputs(128), 384);
  EXPECT_TRUE(std::isnan(reinterpret_cast<const float*>(shared.get() + l.offset)[1]));
  EXPECT_TRUE(std::isnan(reinterpret_cast<const float*>(shared.get() + a.offset)[15]));
  EXPECT_THAT(taken(), ElementsAre(0, 4, 8, 12, 1));
}

TEST_F(Places, AnOutputInItsOwnPlaceIsPutInOrder) {
  device->copy(shared.get() + l.offset, shared.get() + a.offset, a.bytes());
  ASSERT_FALSE(arena.accept({.places = {{1, l.offset, {16, 1, 4}}}}));
  EXPECT_THAT(taken(), ElementsAre(0, 4, 8, 12, 1));
}

TEST_F(Places, OneThatCannotBeIsRefused) {
  const std::size_t end = arena.layout().memory_bytes;
  for (const protocol::Place& place : std::vector<protocol::Place>{{0, 0, {16, 4, 1}},
                                                                   {2, 0, {16, 4, 1}},
                                                                   {1, 0, {4, 1}},
                                                                   {1, 2, {16, 4, 1}},
                                                                   {1, 64, {16, -4, 1}},
                                                                   {1, 0, {16, INT64_MAX, 1}},
                                                                   {1, end - 60, {16, 4, 1}},
                                                                   {1, SIZE_MAX - 3, {0, 0, 0}}})
    EXPECT_TRUE(arena.accept({.places = {place}}));
  EXPECT_FALSE(arena.accept({.places = {{1, end - 64, {16, 4, 1}}}}));
}

}  // namespace
}  // namespace podium::test
