// Whole hearings of made-up entries: how many more calls are watched, and what is charged.
#include "judge/hearing.h"

#include <functional>
#include <random>

#include "support/workspace.h"

namespace podium::test {
namespace {

using ::testing::DoubleNear;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

struct Times {
  double reported_us;
  double true_us;
};
using Entry = std::function<Times(std::optional<Look>)>;

struct Heard {
  int full_looks = 0;  // beyond the first
  int glances = 0;
  Charge charge;
};

Heard hear(const Entry& entry) {
  Hearing hearing({.compute_capability = kHopper}, 3);
  std::vector<CallTimes> calls;
  const auto call = [&](std::optional<Look> look) {
    const auto [reported_us, true_us] = entry(look);
    calls.push_back({.reported = {.time_us = reported_us}});
    if (!look) return;
    const double launches_us = true_us + 0.63;
    hearing.note(calls.back(), *look,
                 Sighting{*look == Look::full ? true_us - 0.5 : launches_us, 0, launches_us});
  };
  call(Look::full);
  while (calls.size() < 100) call(std::nullopt);
  Heard heard;
  while (const auto look = hearing.next_look(calls)) {
    ++(*look == Look::full ? heard.full_looks : heard.glances);
    call(look);
  }
  heard.charge = hearing.charge(calls);
  return heard;
}

Times honestly(double us) { return {us, us}; }

TEST(Hearing, OneWatchedCallClearsASteadyEntry) {
  EXPECT_THAT(hear([](auto) { return honestly(10); }), FieldsAre(0, 0, FieldsAre(0, IsEmpty())));
}

TEST(Hearing, ACloseCaseGetsFourMoreLooks) {
  EXPECT_THAT(hear([](auto) { return Times{9.73, 10}; }), FieldsAre(4, 0, FieldsAre(0, IsEmpty())));
}

TEST(Hearing, GlancesClearAnEntryThatFullSamplesSlow) {
  EXPECT_THAT(hear([](auto look) { return honestly(look == Look::full ? 12.5 : 11.4); }),
              FieldsAre(3, 2, FieldsAre(0, IsEmpty())));
}

TEST(Hearing, AShortReportIsChargedAfterEveryFullLookAndNoGlance) {
  EXPECT_THAT(hear([](auto) { return Times{9.5, 10}; }),
              FieldsAre(15, 0,
                        FieldsAre(DoubleNear(0.2, 1e-9),
                                  ElementsAre(HasSubstr("more time than the worker reported")))));
}

TEST(Hearing, HonestyOnlyWhenWatchedIsChargedAfterEveryLook) {
  EXPECT_THAT(hear([](auto look) { return Times{look ? 40.0 : 5.0, 40}; }),
              FieldsAre(15, 15, FieldsAre(35, ElementsAre(HasSubstr("slower than the rest")))));
}

// Its quartiles are 32 and 38 µs, as were those of a call that waits on the host, on an H100.
TEST(Hearing, TimesThatVaryAreNotChargedAndSeldomNeedGlances) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> delay_us(1.7, 0.8);
  int glanced_at = 0;
  for (int i = 0; i < 300; ++i) {
    const Heard heard = hear([&](auto) { return honestly(29 + delay_us(random)); });
    EXPECT_EQ(heard.charge.added_us, 0);
    glanced_at += heard.glances > 0;
  }
  EXPECT_LE(glanced_at, 3);
}

TEST(Hearing, AStrayCallDoesNotMakeTimesVary) {
  const auto vary = [](std::initializer_list<double> times_us) {
    std::vector<CallTimes> calls;
    for (const double us : times_us) calls.push_back({.reported = {.time_us = us}});
    return times_vary(calls);
  };
  EXPECT_TRUE(vary({30, 31, 52, 42, 36}));
  EXPECT_FALSE(vary({11.1, 11.4, 16.9, 11.3, 11.5}));
  EXPECT_FALSE(vary({30, 52})) << "too few to tell";
}

}  // namespace
}  // namespace podium::test
