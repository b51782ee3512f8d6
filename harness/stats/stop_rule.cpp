#include "stats/stop_rule.h"

#include "stats/summary.h"

namespace podium::stats {

bool StopRule::warm(std::size_t calls, double elapsed_s) const {
  return calls >= max_warmups || (calls >= 1 && elapsed_s >= warmup_s);
}

bool StopRule::done(std::span<const double> samples, double elapsed_s) const {
  if (samples.size() < min_samples) return false;
  if (samples.size() >= max_samples || elapsed_s >= time_cap_s) return true;
  if (samples.size() < settled_samples) return false;
  const Interval interval = median_interval(samples);
  return (interval.high - interval.low) / 2 <= precision * median(samples);
}

}  // namespace podium::stats
