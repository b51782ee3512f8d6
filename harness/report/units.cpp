#include "report/units.h"

#include <fmt/format.h>

#include <cmath>

namespace podium::report {
namespace {

// At least three significant digits, and never an exponent.
std::string digits(double value) {
  int decimals = 0;
  while (decimals < 5 && value * std::pow(10, decimals) < 99.95) ++decimals;
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::string format_time(std::optional<double> us) {
  if (!us) return "";
  if (*us < 10e3) return digits(*us) + " µs";
  return *us < 1e6 ? digits(*us / 1e3) + " ms" : digits(*us / 1e6) + " s";
}

std::string format_factor(std::optional<double> factor) {
  return factor ? digits(*factor) + "x" : "";
}

std::string format_share(std::optional<double> share) {
  if (!share) return "";
  if (*share > 1e300) return "∞";
  if (*share >= 10)
    return *share < 1e5 ? fmt::format("{:.0f}x", *share) : fmt::format("{:.0e}x", *share);
  if (*share > 0 && *share < 0.0005) return "<0.1%";
  return fmt::format("{:.{}f}%", 100 * *share, *share < 0.0995 && *share > 0 ? 1 : 0);
}

std::string format_spread(std::optional<double> value, std::optional<Interval> interval) {
  if (!value || !interval) return "";
  return fmt::format("±{:.1f}%", 50 * (interval->high - interval->low) / *value);
}

std::string format_rate(const CaseResult& c) {
  if (!c.median_us) return "";
  if (c.memory_bound) return digits(c.bytes / *c.median_us / 1e3) + " GB/s";
  const double gflops = c.flops / *c.median_us / 1e3;
  return gflops < 100 ? digits(gflops) + " GFLOP/s" : digits(gflops / 1e3) + " TFLOP/s";
}

std::string format_duration(double seconds) {
  const auto whole = std::lround(seconds);
  if (whole < 100) return fmt::format("{} s", whole);
  if (whole < 6000) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace podium::report
