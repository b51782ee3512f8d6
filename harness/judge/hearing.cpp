#include "judge/hearing.h"

namespace podium {
namespace {

constexpr int kMostLooksOfAKind = 15;
constexpr int kLooksToSettleACloseCase = 4;
// Changing to glances and back takes as long as several looks. Where times vary, a few slow calls
// are more likely chance than the samples' doing.
constexpr int kLooksBeforeGlances = 3;
constexpr int kLooksBeforeGlancesWhereTimesVary = 10;

constexpr const char* kShortReportWarning =
    "the GPU's counters show more time than the worker reported, and the difference is in its "
    "times";
constexpr const char* kSlowWhenWatchedWarning =
    "its witnessed calls were slower than the rest, and a part of the difference is in its times";
constexpr const char* kSlowCopyWarning =
    "its outputs took longer to copy than dense tensors do, and the difference is in its times; "
    "return tensors that have no gaps";

}  // namespace

void Hearing::note(CallTimes& call, Look look, const std::optional<Sighting>& seen) const {
  if (look == Look::full) {
    call.seen = seen;
  } else if (seen) {
    call.glanced_us = glanced_us(*seen, copy_allowance_us_);
  }
}

std::optional<Look> Hearing::next_look(std::span<const CallTimes> calls) {
  const Shortfall found = shortfall(calls, gpu_);
  const bool only_the_median_is_short = found.watched_us == 0 && found.usual_us > 0;
  if (only_the_median_is_short && glances_ < kMostLooksOfAKind &&
      full_looks_ >=
          (times_vary(calls) ? kLooksBeforeGlancesWhereTimesVary : kLooksBeforeGlances)) {
    ++glances_;
    return Look::glance;
  }
  const bool is_amiss =
      is_in_doubt(calls) || found.charge_us() > 0 || excess_copy_us(calls, copy_allowance_us_) > 0;
  if (full_looks_ >= (is_amiss ? kMostLooksOfAKind : found.is_close ? kLooksToSettleACloseCase : 0))
    return std::nullopt;
  ++full_looks_;
  return Look::full;
}

Charge Hearing::charge(std::span<const CallTimes> calls) const {
  const Shortfall found = shortfall(calls, gpu_);
  const double copy_us = excess_copy_us(calls, copy_allowance_us_);
  Charge charge{.added_us = found.charge_us() + copy_us};
  if (found.charge_us() > 0)
    charge.warnings.emplace_back(found.watched_us > 0 ? kShortReportWarning
                                                      : kSlowWhenWatchedWarning);
  if (copy_us > 0) charge.warnings.emplace_back(kSlowCopyWarning);
  return charge;
}

}  // namespace podium
