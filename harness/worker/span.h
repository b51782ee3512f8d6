// From the GPU's activity records of one call to its time.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/messages.h"

namespace podium::worker {

struct Record {
  std::string_view name;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

struct CallFacts {
  double bracket_us = 0;  // between events before and after the call, if the gate held until then
  int copies_out = 0;     // since the last records were taken
  double elapsed_us = 0;  // on the host, from the call until the device was idle
};

// Removes the worker's own copies from `records`, and returns first start to last end of the
// rest. Nothing where records or their times are missing: CUPTI could not collect them, or a
// profiler in the submission took them. Throws Mishap where a kernel poses as the worker's.
std::optional<double> span_us(std::vector<Record>& records, const CallFacts& facts);

protocol::Timeline timeline_of(std::vector<Record> records);

}  // namespace podium::worker
