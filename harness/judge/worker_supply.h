// A worker takes longer to open a GPU than to pass most tests, so the next job's can start early.
#pragma once

#include <memory>

#include "judge/worker_process.h"

namespace podium {

struct BuiltJob {
  Job job;
  Program program;
};

class WorkerSupply {
 public:
  // Names the job after `current`. Unless either is timed, its first worker starts when the current
  // one's does, with the device reserved, and loads nothing until its own turn.
  void expect(const BuiltJob& current, std::shared_ptr<const BuiltJob> next);
  std::unique_ptr<WorkerProcess> take(const Job& job, const Program& program,
                                      const DeviceInfo& device);

 private:
  std::shared_ptr<const BuiltJob> expected_;
  std::shared_ptr<const BuiltJob> started_for_;
  std::unique_ptr<WorkerProcess> started_;
};

}  // namespace podium
