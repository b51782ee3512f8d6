// CUPTI's record of every kernel, copy and memset of this process.
#pragma once

#include <vector>

#include "worker/span.h"

namespace podium::worker {

// Throws HarnessError where CUPTI is refused.
void start_recording();
// All records since the last call, whichever thread or stream made them.
std::vector<Record> take_records();

}  // namespace podium::worker
