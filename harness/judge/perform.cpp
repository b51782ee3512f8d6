#include "judge/perform.h"

#include "judge/audit.h"
#include "judge/evaluate.h"
#include "judge/tools.h"

namespace podium {

Result perform(Bench& bench, const Job& job, const Program& program) {
  const Progress silent = [](const std::string&, std::size_t, std::size_t) {};
  if (const auto budget_s = job.settings.audit_budget_s)
    return audit(bench, job, program, *budget_s, silent).result;
  Result result = evaluate(bench, job, program, silent);
  if (job.settings.with_timeline && result.score_us && bench.info().kind == DeviceKind::cuda) {
    Job untimed = job;
    untimed.plan.tests = {job.plan.ranked.front()};
    result.timeline = trace(bench, untimed, program, silent).timeline.activities;
  }
  return result;
}

}  // namespace podium
