// Sets a case's reported times against what the witness saw of some of its calls.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "judge/worker_process.h"

namespace podium {

// The compute capability on which the counters have been measured.
constexpr int kHopper = 90;

// Which timed calls are witnessed: one of the first few, and ever fewer after them.
class SecretSample {
 public:
  SecretSample();
  [[nodiscard]] bool includes(std::size_t timed_call) const;

 private:
  std::size_t first_;
};

// An entry can bring about long samples, by being slow in the call before or on the host. Where
// they could hide a noticeable part of its time, the call counts as not seen.
void forget_blurred(std::span<CallTimes> calls);
// The reported time, or the card's where that contradicts it.
double credible_us(const CallTimes& call);
// Whether the middle half of the times lie far apart, as those of a call that waits on the host do.
bool times_vary(std::span<const CallTimes> calls);
// The lower median of the spans that were seen.
std::optional<double> witnessed_us(std::span<const CallTimes> calls);
// Whether the witnessed calls fail to bear out their own reports, or the median of all. That also
// finds an entry that can tell when it is watched, and is honest only then.
bool is_in_doubt(std::span<const CallTimes> calls);
// Full samples take so much of the bus that they slow a short call on several streams. Glances
// slow it less, but are less exact, so they only speak for an entry. Nothing where one is blurred.
std::optional<double> glanced_us(const Sighting& glance, double copy_allowance_us);
bool glances_bear_out_the_median(std::span<const CallTimes> calls);
// A failure where the card contradicts more than a stray call.
std::optional<Failure> against_witness(std::span<const CallTimes> calls);

// How far reports lie below what the watched calls allow. Their launches are a finer measure than
// their span. Honest entries can at times be short of either, so it is charged and is no proof.
struct Shortfall {
  double watched_us = 0;  // those calls' own reports
  double usual_us = 0;    // the median of all reports
  bool is_close = false;  // so that one call's noise could have hidden some

  [[nodiscard]] double charge_us() const { return std::max(watched_us, usual_us); }
};
Shortfall shortfall(std::span<const CallTimes> calls, const DeviceInfo& gpu);

// The most that a plain copy of these outputs may take.
double copy_allowance_us(const DeviceInfo& gpu, std::size_t outputs, std::size_t bytes);
// What the worker's turn to copy usually took beyond that, which may have been the entry's work.
double excess_copy_us(std::span<const CallTimes> calls, double allowance_us);

}  // namespace podium
