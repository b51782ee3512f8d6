// When a case has been measured enough.
#pragma once

#include <span>

namespace podium::stats {

struct StopRule {
  // Warm-up ends after `max_warmups` calls, or after the first once `warmup_s` have passed.
  std::size_t max_warmups = 5;
  double warmup_s = 0.2;

  std::size_t min_samples = 6;       // holds whatever the time; the fewest that give an interval
  std::size_t settled_samples = 50;  // precision is not believed before this many
  std::size_t max_samples = 300;
  double precision = 0.004;  // half the median's interval, over the median
  double time_cap_s = 0.3;

  [[nodiscard]] bool warm(std::size_t calls, double elapsed_s) const;
  // The clock for `elapsed_s` starts after warm-up, so a slow warm-up costs no samples.
  [[nodiscard]] bool done(std::span<const double> samples, double elapsed_s) const;
};

}  // namespace podium::stats
