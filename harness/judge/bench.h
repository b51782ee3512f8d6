#pragma once

#include <map>
#include <memory>
#include <string>

#include "device/device.h"
#include "judge/job.h"
#include "judge/worker_supply.h"
#include "problem/problem.h"
#include "process/file_lock.h"

namespace podium {

// One device, over any number of evaluations. Use it from one thread.
class Bench {
 public:
  explicit Bench(DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  // Opened on first use.
  Device& device();
  // The job's problem, which is kept until another is asked for. Asking early lets it start up.
  const Problem& problem(const Job& job);
  // Waits until no other evaluation, in any process, is using this GPU. On the CPU, only those
  // that are `timed` take turns.
  [[nodiscard]] FileLock reserve(const Progress& progress, bool timed = false) const;

  // The baseline's medians so far, by spec, timer and case.
  std::map<std::string, double> baseline_us;
  WorkerSupply workers;

 private:
  DeviceInfo info_;
  std::unique_ptr<Device> device_;
  std::shared_ptr<const Problem> problem_;
  std::string problem_key_;
};

}  // namespace podium
