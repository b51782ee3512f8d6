#include "judge/sighting.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "stats/summary.h"

namespace podium {
namespace {

using Samples = std::span<const CounterSample>;
using Counter = double CounterSample::*;

// Well above what a launch is under way for beyond its span; see testimony.cpp.
constexpr double kMostLaunchEdgesUs = 2.5;
// On Hopper no block ends sooner than this.
constexpr double kShortestBlockUs = 0.2;
constexpr double kCountingErrorUs = 0.1;
// A sample's own size varies, and launches and their records cross the bus too.
constexpr double kSampleSpreadBytes = 1024;
constexpr double kBesideACallBytes = 256 << 10;
// While streams wait, the card fetches their commands again and again: up to 9 KB a microsecond on
// Hopper, for which it sends requests of a fourteenth of that.
constexpr double kRequestShare = 1.0 / 8;
constexpr double kMostRequestBytesPerUs = 1024;

double sum(Samples samples, Counter counter) {
  double total = 0;
  for (const CounterSample& sample : samples) total += sample.*counter;
  return total;
}

// Those in which anything was computed. The judge pauses before each switch, so a sample in which
// one begins belongs to the new turn.
std::vector<Samples> turns_of(Samples samples) {
  std::vector<Samples> turns;
  std::size_t first = 0;
  for (std::size_t i = 1; i <= samples.size(); ++i) {
    if (i < samples.size() && (samples[i].switching_us == 0 || samples[i - 1].switching_us > 0))
      continue;
    const Samples turn = samples.subspan(first, i - first);
    if (sum(turn, &CounterSample::sm_us) > 0) turns.push_back(turn);
    first = i;
  }
  return turns;
}

double busy_span_us(Samples samples, Counter busy_us) {
  auto busy = samples | std::views::filter([&](const CounterSample& s) { return s.*busy_us > 0; });
  if (busy.empty()) return 0;
  const CounterSample& first = busy.front();
  const CounterSample& last = busy.back();
  return &first == &last ? first.*busy_us
                         : first.*busy_us + (last.start_us - first.end_us) + last.*busy_us;
}

// A long graph has a prelude up to 3 µs before its first block, which counts as a launch and is no
// part of its span. So only the sample next to the first block's can hold any of the launches.
Sighting sight_launches(Samples samples) {
  const auto first = std::ranges::find_if(samples, [](const auto& s) { return s.sm_us > 0; });
  const bool began_before = first != samples.begin() &&
                            first->compute_us > first->end_us - first->start_us - kCountingErrorUs;
  const double before_us = began_before ? first[-1].compute_us : 0;
  const double most_lead_us = before_us + std::max(0.0, first->compute_us - first->sm_us);
  const bool ends_in_a_block = first->sm_us < kShortestBlockUs;
  return {
      .launches_us = before_us + busy_span_us({first, samples.end()}, &CounterSample::compute_us),
      .lead = {ends_in_a_block ? most_lead_us : before_us, most_lead_us}};
}

// From the first copy to the host to the last copy either way; they use no SM. What the card
// receives cannot mark the start, since it may be fetching commands that the gate still holds.
double transfer_span_us(Samples samples) {
  std::vector<double> sent;
  std::ranges::transform(samples, std::back_inserter(sent), &CounterSample::sent_bytes);
  const double own_bytes = stats::quantile(sent, 1.0 / 8) + kSampleSpreadBytes;
  const auto copied_out = [&](const CounterSample& sample) {
    return sample.sent_bytes - own_bytes -
           std::min(kRequestShare * sample.received_bytes,
                    kMostRequestBytesPerUs * (sample.end_us - sample.start_us));
  };
  // Quiet samples drain the count, so that small bursts far apart do not add up.
  const auto first = std::find_if(samples.begin(), samples.end(),
                                  [&, bytes = 0.0](const CounterSample& sample) mutable {
                                    bytes = std::max(0.0, bytes + copied_out(sample));
                                    return bytes > kBesideACallBytes;
                                  });
  const auto last = std::find_if(samples.rbegin(), samples.rend(),
                                 [&, bytes = 0.0](const CounterSample& sample) mutable {
                                   bytes += std::max(0.0, copied_out(sample));
                                   if (sample.compute_us == 0)
                                     bytes += sample.received_bytes;  // else it fetches launches
                                   return bytes > kBesideACallBytes;
                                 });
  if (first == samples.end() || last == samples.rend()) return 0;
  return std::max(0.0, last->start_us - first->end_us);
}

}  // namespace

std::optional<Sighting> sight(Samples samples, double hiding_blocks) {
  if (samples.empty()) return std::nullopt;
  const auto turns = turns_of(samples);
  const double transfers_us = transfer_span_us(samples);
  if (turns.size() < 3)
    return transfers_us > 0 ? std::optional(Sighting{.span_us = transfers_us}) : std::nullopt;

  const std::size_t last = turns.size() - 2;
  const bool has_copy = hiding_blocks > 0 && last >= 3 &&
                        std::abs(sum(turns[last - 1], &CounterSample::blocks) - hiding_blocks) <=
                            Counters::kBlockStep;
  const Samples entrys(turns[1].begin(), turns[has_copy ? last - 2 : last].end());
  Sighting sighting = sight_launches(entrys);
  if (has_copy) sighting.copy_us = sum(turns[last], &CounterSample::sm_us);
  // The busiest SM misses work that hops among them; the launches do not, but are less exact.
  sighting.span_us = std::max({transfers_us, busy_span_us(entrys, &CounterSample::sm_us),
                               sighting.launches_us - kMostLaunchEdgesUs});
  return sighting;
}

}  // namespace podium
