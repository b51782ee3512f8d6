#include "judge/trial.h"

#include <fmt/format.h>

#include "core/clock.h"
#include "core/hash.h"
#include "spec/cases.h"

namespace podium {

namespace {

// From handing over the inputs to having the outputs. Returns the number of hiding blocks.
unsigned exchange(Arena& arena, WorkerProcess& worker, Watch watch, Trial& trial) {
  constexpr unsigned kLeastSteps = 8;
  constexpr unsigned kChoicesOfSteps = 128;
  const auto end_turn = [&] {
    if (watch.this_call) watch.witness->pause();
  };
  const Stopwatch clock;
  arena.hand_over();
  end_turn();
  trial.failure = worker.call(trial.times, {.defers_copies = watch.witness != nullptr});
  if (!trial.failure) trial.failure = arena.accept(trial.times.reported);
  end_turn();
  unsigned hiding_blocks = 0;
  if (!trial.failure && trial.times.reported.copies_due) {
    if (watch.this_call)
      hiding_blocks =
          arena.hide_inputs(Counters::kBlockStep * (kLeastSteps + random_bits() % kChoicesOfSteps));
    end_turn();
    trial.failure = worker.copy_out(trial.times);
    end_turn();
  }
  if (!trial.failure) arena.take_outputs();
  trial.times.window_us = clock.microseconds();
  return hiding_blocks;
}

}  // namespace

Trial run_trial(const Job& job, Arena& arena, WorkerProcess& worker, const Case& c,
                std::uint64_t seed, std::size_t call, CaseKind kind, Watch watch) {
  Trial trial;
  arena.draw(
      c, derive_key(seed, case_name(job.spec, c) + (kind == CaseKind::test ? "" : " timed"), call),
      call);
  arena.instance().device().synchronize();
  if (watch.this_call) {
    trial.recording = watch.witness->watch([&] { return exchange(arena, worker, watch, trial); });
  } else {
    exchange(arena, worker, watch, trial);
  }
  if (!trial.failure) trial.failure = arena.forbidden_change();
  if (!trial.failure) trial.failure = worker.tidy();
  if (!trial.failure) {
    trial.check = arena.check(job.settings.with_errors);
    if (!trial.check.gate.passed()) {
      trial.failure = Failure{Verdict::wrong_answer, trial.check.gate.message};
    } else if (job.settings.strict && trial.check.strict && !trial.check.strict->passed()) {
      trial.failure =
          Failure{Verdict::wrong_answer, "under the strict gate, " + trial.check.strict->message};
    }
  }
  if (trial.failure)
    trial.failure = in_case(job.spec, c, fmt::format("call {}", call + 1), *trial.failure);
  return trial;
}

Failure in_case(const Spec& spec, const Case& c, std::string_view step, Failure failure) {
  failure.message = fmt::format("case {}, {}: {}", case_name(spec, c), step, failure.message);
  return failure;
}

void require_room(Device& device, const Spec& spec, const std::vector<Case>& cases) {
  const std::size_t free_bytes = device.reclaim();
  for (const Case& c : cases)
    require_room(device, spec, c, Arena::bytes_needed(spec, c), free_bytes);
}

}  // namespace podium
