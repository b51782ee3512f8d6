#pragma once

#include "judge/bench.h"
#include "judge/worker_process.h"

namespace podium {

// Runs the job's tests, then its ranked cases, then the baseline on those. Throws only InputError.
Result evaluate(Bench& bench, const Job& job, const Program& program, const Progress& progress);

// Why a Result or a CaseResult did not pass, with `context` before its message.
template <class Failed>
Failure failure_of(const Failed& failed, const std::string& context = "") {
  return {failed.verdict, context + failed.message,
          failed.cause.value_or(usual_cause(failed.verdict))};
}

// Loads the submission and notes in the result how it is timed and contained. False on a failure.
bool load_into(Result& result, WorkerProcess& worker);
// Adds a case to the result; a failed one decides the verdict if none has.
void add_case(Result& result, const CaseResult& c);
// Notes the GPU's clocks, and warns of throttling or of other users than `own_processes`.
void note_health(Result& result, unsigned own_processes);
// Fills in the score, the baseline's and the strict status from the cases.
void add_scores(Result& result);

// Adds a warning, unless it has that one.
void warn(Result& result, const std::string& warning);

}  // namespace podium
