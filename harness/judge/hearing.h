// Follows a case's timed calls. Where the watched ones do not bear out the rest, more are watched,
// and what is then still amiss is charged.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "judge/testimony.h"

namespace podium {

struct Charge {
  double added_us = 0;  // to each of the case's times
  std::vector<std::string> warnings;
};

class Hearing {
 public:
  // For the allowance, see copy_allowance_us().
  Hearing(DeviceInfo gpu, double copy_allowance_us)
      : gpu_(std::move(gpu)), copy_allowance_us_(copy_allowance_us) {}

  // Records what was seen of a call.
  void note(CallTimes& call, Look look, const std::optional<Sighting>& seen) const;
  // How one more call is to be watched, which is then counted. Nothing once the hearing is over.
  std::optional<Look> next_look(std::span<const CallTimes> calls);
  [[nodiscard]] Charge charge(std::span<const CallTimes> calls) const;

 private:
  DeviceInfo gpu_;
  double copy_allowance_us_;
  int full_looks_ = 0;
  int glances_ = 0;
};

}  // namespace podium
