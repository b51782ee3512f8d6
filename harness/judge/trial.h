// One call, from fresh inputs to a checked output. Warm-up, test and timed calls are all this.
#pragma once

#include "judge/witness.h"
#include "judge/worker_process.h"

namespace podium {

struct Trial {
  std::optional<Failure> failure;
  CallTimes times;
  Check check;
  std::optional<Recording> recording;
};

// The worker cannot tell a watched call from one at which the witness is only present.
struct Watch {
  Witness* witness = nullptr;
  bool this_call = false;
};

// The inputs depend only on the seed, the case, its kind and the call's number, so any call can be
// replayed, and a case that is both tested and timed repeats none.
Trial run_trial(const Job& job, Arena& arena, WorkerProcess& worker, const Case& c,
                std::uint64_t seed, std::size_t call, CaseKind kind = CaseKind::test,
                Watch watch = {});

// "case m=4, call 2: ...". Calls count from 1.
Failure in_case(const Spec& spec, const Case& c, std::string_view step, Failure failure);

// Throws UnsupportedError, naming the case, if one cannot fit in the device's free memory.
void require_room(Device& device, const Spec& spec, const std::vector<Case>& cases);

}  // namespace podium
