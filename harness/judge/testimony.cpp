#include "judge/testimony.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.h"
#include "stats/stop_rule.h"
#include "stats/summary.h"

namespace podium {
namespace {

struct Tolerance {
  double us;
  double share;

  [[nodiscard]] double at(double span_us) const { return std::max(us, share * span_us); }
};

// On Hopper the SMs' span is at most 0.2 µs above an honest report.
constexpr Tolerance kOfTheSpan{0.3, 0.04};
constexpr double kMostBlurShare = 0.01;
// Another process's kernel can fall into a call. Such a call is charged, but is no proof.
constexpr double kStrayShare = 0.25;
constexpr std::size_t kStrayCalls = 2;

// On Hopper a launch is under way for about this much more than its span, and at least 0.47 µs.
constexpr double kLaunchEdgesUs = 0.63;
constexpr double kCloseUs = 0.06;
// Of those edges, this much lies before the first block. A short graph's prelude runs into its
// first launch, and makes the lead longer than any other launch's: 0.67 to 0.75 µs.
constexpr double kLeadUs = 0.3;
constexpr double kLongestPlainLeadUs = 0.4;
constexpr double kLongestPresumedLeadUs = 0.75;
// About half of the calls that have none show that, even if their first block is short.
constexpr std::size_t kCallsToRuleOutAPrelude = 14;

constexpr Tolerance kOfTheSameCall{0.18, 0.03};
// The samples cross the bus, which slows launches on several streams by some percent.
constexpr Tolerance kOfOtherCalls{0.22, 0.04};
// Where times vary, half of the watched calls lie above the median honestly. Of sixteen, all but
// one hardly ever do.
constexpr double kQuickShare = 1.0 / 8;
constexpr std::ptrdiff_t kQuickGlances = 2;

// The upper quartile over the lower: 1.03 for a short call on two streams, and 1.17 or more for one
// that waits on the host.
constexpr double kWideSpread = 1.08;
constexpr std::size_t kCallsToTellASpread = 5;

constexpr double kCopyLaunchUs = 3;
constexpr double kCopyShareOfPeak = 0.5;

bool contradicts(double witnessed_us, double reported_us) {
  return witnessed_us > reported_us + kOfTheSpan.at(witnessed_us);
}

double credible_of(const Sighting& seen, double reported_us) {
  return contradicts(seen.span_us, reported_us) ? seen.span_us : reported_us;
}

double span_of(const Sighting& seen, double /*reported_us*/) { return seen.span_us; }

bool is_contradicted(const CallTimes& call) {
  return call.seen && contradicts(call.seen->span_us, call.reported.time_us);
}

std::size_t count_seen(std::span<const CallTimes> calls) {
  return std::ranges::count_if(calls, [](const CallTimes& call) { return call.seen.has_value(); });
}

bool is_often_contradicted(std::span<const CallTimes> calls) {
  return static_cast<double>(std::ranges::count_if(calls, is_contradicted)) >
         kStrayShare * static_cast<double>(count_seen(calls));
}

// Of a figure of the seen calls; the lower of two neighbours. At least `least_below` calls lie
// below it, unless that would put it past the median.
std::optional<double> lower_quantile(std::span<const CallTimes> calls, double share,
                                     const auto& figure, std::size_t least_below = 0) {
  std::vector<double> values;
  for (const CallTimes& call : calls) {
    if (call.seen) values.push_back(figure(*call.seen, call.reported.time_us));
  }
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  const std::size_t last = values.size() - 1;
  return values[std::max(static_cast<std::size_t>(share * static_cast<double>(last)),
                         std::min(least_below, last / 2))];
}

// What all but the quickest seen calls reach. One quick call does not outweigh several slow ones.
std::optional<double> of_a_quick_call(std::span<const CallTimes> calls, const auto& figure) {
  return lower_quantile(calls, kQuickShare, figure, 1);
}

std::optional<double> lower_median(std::span<const CallTimes> calls, const auto& figure) {
  return lower_quantile(calls, 0.5, figure);
}

// Where its samples fall decides whether a call shows that it has a prelude, or that it has none.
// Once one has shown it, or many have failed to show otherwise, the lead is presumed to be as long
// as nearly all calls allow.
double presumed_lead_us(std::span<const CallTimes> calls) {
  const bool is_shown = std::ranges::any_of(calls, [](const CallTimes& call) {
    return call.seen && call.seen->lead.least_us > kLongestPlainLeadUs;
  });
  if (!is_shown && count_seen(calls) < kCallsToRuleOutAPrelude) return 0;
  const auto allowed_us = lower_quantile(
      calls, kQuickShare, [](const Sighting& seen, double) { return seen.lead.most_us; });
  return std::min(allowed_us.value_or(0), kLongestPresumedLeadUs);
}

// What a graph's prelude, if there is one, adds to a call's launches.
double prelude_us(const Lead& own, double presumed_us) {
  const double lead_us = std::clamp(presumed_us, own.least_us, own.most_us);
  return lead_us > kLongestPlainLeadUs ? lead_us - kLeadUs : 0;
}

std::vector<double> times_us(std::span<const CallTimes> calls) {
  std::vector<double> all_us;
  std::ranges::transform(calls, std::back_inserter(all_us), credible_us);
  return all_us;
}

double median_us(std::span<const CallTimes> calls) { return stats::median(times_us(calls)); }

Shortfall shortfall_by_launches(std::span<const CallTimes> calls) {
  const double presumed_us = presumed_lead_us(calls);
  const auto least_us = [&](const Sighting& seen, Tolerance tolerance) {
    const double span_us = seen.launches_us - kLaunchEdgesUs - prelude_us(seen.lead, presumed_us);
    return span_us - tolerance.at(span_us);
  };
  const auto watched_us = lower_median(calls, [&](const Sighting& seen, double reported_us) {
    return least_us(seen, kOfTheSameCall) - reported_us;
  });
  const auto quick_us = lower_quantile(calls, kQuickShare, [&](const Sighting& seen, double) {
    return least_us(seen, kOfOtherCalls);
  });
  if (!watched_us || !quick_us) return {};
  return {.watched_us = std::max(0.0, *watched_us),
          .usual_us = std::max(0.0, *quick_us - median_us(calls)),
          .is_close = *watched_us > -kCloseUs};
}

}  // namespace

SecretSample::SecretSample() : first_(random_bits() % stats::StopRule{}.min_samples) {}

bool SecretSample::includes(std::size_t timed_call) const {
  if (timed_call < stats::StopRule{}.min_samples) return timed_call == first_;
  return random_bits() % (3 * timed_call) == 0;
}

void forget_blurred(std::span<CallTimes> calls) {
  const double usual_us = median_us(calls);
  for (CallTimes& call : calls) {
    if (call.seen && call.seen->blur_us > kMostBlurShare * std::max(call.seen->span_us, usual_us))
      call.seen.reset();
  }
}

double credible_us(const CallTimes& call) {
  return call.seen ? credible_of(*call.seen, call.reported.time_us) : call.reported.time_us;
}

bool times_vary(std::span<const CallTimes> calls) {
  if (calls.size() < kCallsToTellASpread) return false;
  const auto all_us = times_us(calls);
  return stats::quantile(all_us, 0.75) > kWideSpread * stats::quantile(all_us, 0.25);
}

std::optional<double> witnessed_us(std::span<const CallTimes> calls) {
  return lower_median(calls, span_of);
}

bool is_in_doubt(std::span<const CallTimes> calls) {
  const auto seen_us = of_a_quick_call(calls, span_of);
  if (!seen_us || is_often_contradicted(calls)) return true;
  return contradicts(*seen_us, median_us(calls)) && !glances_bear_out_the_median(calls);
}

std::optional<double> glanced_us(const Sighting& glance, double copy_allowance_us) {
  if (glance.blur_us > 0) return std::nullopt;
  return glance.span_us - kLaunchEdgesUs + std::max(0.0, glance.copy_us - copy_allowance_us);
}

bool glances_bear_out_the_median(std::span<const CallTimes> calls) {
  const double usual_us = median_us(calls);
  return std::ranges::count_if(calls, [&](const CallTimes& call) {
           return call.glanced_us &&
                  *call.glanced_us - kOfOtherCalls.at(*call.glanced_us) <= usual_us;
         }) >= kQuickGlances;
}

std::optional<Failure> against_witness(std::span<const CallTimes> calls) {
  if (count_seen(calls) == 0)
    return Failure{
        Verdict::unsupported,
        "the GPU's counters show none of its work, or its calls keep the host too long for "
        "them to show it well; add --no-witness"};
  std::vector<double> reported_us;
  std::vector<double> seen_us;
  for (const CallTimes& call : calls) {
    if (!is_contradicted(call)) continue;
    reported_us.push_back(call.reported.time_us);
    seen_us.push_back(credible_us(call));
  }
  if (seen_us.size() <= kStrayCalls || !is_often_contradicted(calls)) return std::nullopt;
  return Failure{Verdict::rule_violation,
                 fmt::format("in {} of {} witnessed calls the worker reported about {:.1f} µs, but "
                             "by the GPU's counters it took {:.1f} µs",
                             seen_us.size(), count_seen(calls), stats::median(reported_us),
                             stats::median(seen_us))};
}

Shortfall shortfall(std::span<const CallTimes> calls, const DeviceInfo& gpu) {
  Shortfall found = gpu.compute_capability == kHopper ? shortfall_by_launches(calls) : Shortfall{};
  if (glances_bear_out_the_median(calls)) found.usual_us = 0;
  if (const auto quick_us = of_a_quick_call(calls, credible_of); quick_us && is_in_doubt(calls))
    found.usual_us = std::max(found.usual_us, *quick_us - median_us(calls));
  return found;
}

double copy_allowance_us(const DeviceInfo& gpu, std::size_t outputs, std::size_t bytes) {
  return kCopyLaunchUs * static_cast<double>(outputs) +
         2 * static_cast<double>(bytes) / (kCopyShareOfPeak * gpu.peak_bytes_per_us);
}

double excess_copy_us(std::span<const CallTimes> calls, double allowance_us) {
  return std::max(
      0.0,
      lower_median(calls, [](const Sighting& seen, double) { return seen.copy_us; }).value_or(0) -
          allowance_us);
}

}  // namespace podium
