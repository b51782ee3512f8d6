#include "stats/comparison.h"

#include <algorithm>
#include <cmath>

namespace podium::stats {

double round_log_ratio(std::span<const double> base_us, std::span<const double> new_us) {
  std::vector<double> logs(std::min(base_us.size(), new_us.size()));
  for (std::size_t i = 0; i < logs.size(); ++i) logs[i] = std::log(new_us[i] / base_us[i]);
  const auto unpaired = [&](std::span<const double> times_us) {
    return std::log(median(times_us) / median(times_us.first(logs.size())));
  };
  return median(logs) + unpaired(new_us) - unpaired(base_us);
}

// Tukey and McLaughlin's interval for a trimmed mean.
Estimate ratio_over_rounds(std::span<const double> log_ratios) {
  std::vector<double> logs(log_ratios.begin(), log_ratios.end());
  std::ranges::sort(logs);
  const std::size_t cut = logs.size() / 8;
  const std::size_t kept = logs.size() - 2 * cut;
  const double centre = mean(std::span(logs).subspan(cut, kept));
  for (double& x : logs) x = std::clamp(x, logs[cut], logs[cut + kept - 1]);
  const double error =
      standard_deviation(logs) * std::sqrt(logs.size()) / static_cast<double>(kept);
  const double half = student_t(0.005, static_cast<int>(kept) - 1) * error;
  return {std::exp(centre), {std::exp(centre - half), std::exp(centre + half)}};
}

Estimate ratio_of_runs(const Estimate& base_us, const Estimate& new_us) {
  const auto width = [](const Estimate& e) {
    return std::log(e.interval.high / e.interval.low) / 2;
  };
  const double half = std::hypot(width(base_us), width(new_us), kBetweenRuns);
  const double ratio = new_us.value / base_us.value;
  return {ratio, {ratio * std::exp(-half), ratio * std::exp(half)}};
}

Outcome decide(const Estimate& ratio, double threshold, bool last_look) {
  const auto [low, high] = ratio.interval;
  const double above = 1 + threshold;
  const double below = 1 / above;
  if (low > above) return Outcome::slower;
  if (high < below) return Outcome::faster;
  if (high > above || (low < below && !last_look)) return Outcome::inconclusive;
  return ratio.value < below && high < 1 ? Outcome::faster : Outcome::same;
}

}  // namespace podium::stats
