// What the GPU's counters show of one call.
//
// Contexts take turns on a GPU, and the counters show each switch. In a watched call the first turn
// is the judge's, which hands over the inputs, and so is the last, which takes the outputs. All
// between them is the entry's, whenever its process was awake. Where the worker has outputs to
// copy, two more turns come before the last: the judge hides the inputs, and the worker copies.
#pragma once

#include <optional>
#include <span>

#include "device/counters.h"

namespace podium {

// How long the first launch was under way before its first block. A sample does not show when in it
// a short block began, so there are only bounds.
struct Lead {
  double least_us = 0;
  double most_us = 0;
};

struct Sighting {
  double span_us = 0;      // from the entry's first work to its last
  double copy_us = 0;      // of work in the worker's turn to copy
  double launches_us = 0;  // from the first launch's beginning to the last one's end
  double blur_us = 0;      // of gaps that its first and last sample could hide
  Lead lead;               // a part of launches_us
};

// The judge's turn before the copies is known by its secret number of `hiding_blocks`; 0 where it
// had none. Nothing where the samples show no work of the entry's.
std::optional<Sighting> sight(std::span<const CounterSample> samples, double hiding_blocks);

}  // namespace podium
