// Everything that Podium ships, tried on one device.
#pragma once

#include "judge/problem_check.h"

namespace podium {

struct KernelTrial {
  Result result;
  // False where it is for another device, or is a Python entry, which is optional.
  bool expected_to_run = true;
};

struct ProblemTrial {
  ProblemCheck check;
  std::vector<KernelTrial> kernels;  // the baseline first
};

struct Selftest {
  DeviceInfo device;
  std::vector<ProblemTrial> problems;

  // The first failure; else the first thing that should have run here and could not; else a pass.
  [[nodiscard]] Result outcome() const;
};

// Checks the job's problem, tests its baseline and starters, and tests and times its other kernels.
// The job's own submission is not used.
ProblemTrial try_problem(Bench& bench, const Job& job, const Progress& progress);

}  // namespace podium
