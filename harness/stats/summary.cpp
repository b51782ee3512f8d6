#include "stats/summary.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace podium::stats {
namespace {

std::vector<double> sorted(std::span<const double> samples) {
  std::vector<double> copy(samples.begin(), samples.end());
  std::ranges::sort(copy);
  return copy;
}

// P(|T| < t) for whole degrees of freedom, by the finite series in the angle atan(t / sqrt(df)).
double central_probability(double angle, int degrees_of_freedom) {
  const bool odd = degrees_of_freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= degrees_of_freedom - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return odd ? 2 / std::numbers::pi * (angle + sum) : sum;
}

}  // namespace

double mean(std::span<const double> samples) {
  return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

double standard_deviation(std::span<const double> samples) {
  if (samples.size() < 2) return 0;
  const double centre = mean(samples);
  double squares = 0;
  for (const double x : samples) squares += (x - centre) * (x - centre);
  return std::sqrt(squares / static_cast<double>(samples.size() - 1));
}

double geometric_mean(std::span<const double> samples) {
  double logs = 0;
  for (const double x : samples) logs += std::log(x);
  return std::exp(logs / static_cast<double>(samples.size()));
}

double quantile(std::span<const double> samples, double share) {
  const auto values = sorted(samples);
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   position - std::floor(position));
}

double median(std::span<const double> samples) { return quantile(samples, 0.5); }

Interval median_interval(std::span<const double> samples) {
  const auto values = sorted(samples);
  const auto n = static_cast<double>(values.size());
  // The median lies below values[i] when at most i samples do: a binomial tail.
  double log_term = -n * std::numbers::ln2;
  double tail = std::exp(log_term);
  std::size_t i = 0;
  for (;; ++i) {
    log_term += std::log((n - static_cast<double>(i)) / static_cast<double>(i + 1));
    tail += std::exp(log_term);
    if (tail > 0.025) break;
  }
  return {values[i], values[values.size() - 1 - i]};
}

Estimate geometric_mean(std::span<const Estimate> estimates) {
  double logs = 0;
  double below = 0;
  double above = 0;
  for (const auto& [value, interval] : estimates) {
    logs += std::log(value);
    below = std::hypot(below, std::log(value / interval.low));
    above = std::hypot(above, std::log(interval.high / value));
  }
  const auto n = static_cast<double>(estimates.size());
  return {std::exp(logs / n), {std::exp((logs - below) / n), std::exp((logs + above) / n)}};
}

double student_t(double tail, int degrees_of_freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 50; ++step) {
    const double angle = (low + high) / 2;
    (central_probability(angle, degrees_of_freedom) < 1 - 2 * tail ? low : high) = angle;
  }
  return std::sqrt(degrees_of_freedom) * std::tan(low);
}

}  // namespace podium::stats
