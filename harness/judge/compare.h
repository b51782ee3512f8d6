// Is the new submission slower than the base one?
#pragma once

#include "judge/bench.h"
#include "stats/comparison.h"

namespace podium {

struct RatioOf {
  std::string name;
  double base_us = 0;
  double new_us = 0;
  stats::Estimate ratio;  // new time over base time
  stats::Outcome outcome = stats::Outcome::inconclusive;
};

struct Comparison {
  Result base;  // each side's verdict
  Result candidate;
  double threshold = 0;
  std::size_t rounds = 0;
  std::vector<RatioOf> cases;
  std::optional<RatioOf> overall;  // absent where a side failed

  [[nodiscard]] stats::Outcome outcome() const {
    return overall ? overall->outcome : stats::Outcome::inconclusive;
  }
  [[nodiscard]] int exit_status() const;
};

// Checks both, then times them in turns on the same inputs, in round after round of fresh workers,
// until the overall outcome is clear or, after the least number of rounds, `budget_s` is spent.
Comparison compare(Bench& bench, const Job& base, const Job& candidate, double threshold,
                   double budget_s, const Progress& progress);

// Throws InputError unless the two were measured alike.
Comparison compare_results(const Result& base, const Result& candidate, double threshold);

}  // namespace podium
