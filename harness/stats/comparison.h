// Whether one thing is slower than another, from rounds that each use fresh workers. Calls within
// a worker agree more closely than workers do, so a round, not a call, is the unit of evidence.
#pragma once

#include <array>
#include <span>

#include "stats/summary.h"

namespace podium::stats {

// What a score may move by from one run to the next, beyond its own interval.
constexpr double kBetweenRuns = 0.01;

constexpr std::size_t kMinRounds = 5;
constexpr std::size_t kMaxRounds = 24;

enum class Outcome : std::uint8_t { faster, slower, same, inconclusive };
constexpr auto names_of(Outcome) { return std::array{"faster", "slower", "same", "inconclusive"}; }

// One round's logarithm of new time over base time: the median over calls made back to back on the
// same input, which drift affects alike. Calls beyond the pairs, which a doubt adds to one side,
// count by as much as they move its median.
double round_log_ratio(std::span<const double> base_us, std::span<const double> new_us);

// The ratio, from two or more rounds' logarithms. The interval is 99% and not 95%, because it is
// looked at after every round. One round in eight at each end is trimmed.
Estimate ratio_over_rounds(std::span<const double> log_ratios);

// The ratio of two separate runs' times.
Estimate ratio_of_runs(const Estimate& base_us, const Estimate& new_us);

// Slower or faster only if the whole interval lies beyond the threshold, and the same only if it
// lies within. On the `last_look`, an interval that rules out slower is no longer inconclusive.
Outcome decide(const Estimate& ratio, double threshold, bool last_look);

}  // namespace podium::stats
