#include "judge/worker_supply.h"

#include <utility>

namespace podium {
namespace {

bool is_only_tested(const BuiltJob& built) {
  return built.job.plan.ranked.empty() && !built.job.settings.audit_budget_s &&
         !built.program.failure;
}

}  // namespace

void WorkerSupply::expect(const BuiltJob& current, std::shared_ptr<const BuiltJob> next) {
  expected_ = next && is_only_tested(current) && is_only_tested(*next) ? std::move(next) : nullptr;
}

std::unique_ptr<WorkerProcess> WorkerSupply::take(const Job& job, const Program& program,
                                                  const DeviceInfo& device) {
  auto worker = started_ && &started_for_->program == &program
                    ? std::move(started_)
                    : std::make_unique<WorkerProcess>(job, program, device);
  if (expected_) {
    started_.reset();
    started_for_ = std::exchange(expected_, nullptr);
    // Should this fail, the job meets the same fault in its own turn.
    guarded([&] {
      started_ = std::make_unique<WorkerProcess>(started_for_->job, started_for_->program, device);
    });
  }
  return worker;
}

}  // namespace podium
