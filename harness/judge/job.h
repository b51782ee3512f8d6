// What is to be judged, and how.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spec/spec.h"
#include "stats/stop_rule.h"
#include "submission/program.h"

namespace podium {

struct Plan {
  DeviceKind device = DeviceKind::cpu;
  Mode mode = Mode::leaderboard;
  std::string suite;
  std::vector<Case> tests;
  std::vector<Case> ranked;
};

// A selector that gives every axis is one case, listed or not. Any other picks the cases that
// have its values. An empty suite name means the device's usual one.
Plan make_plan(const Spec& spec, DeviceKind device, Mode mode, const std::string& suite = "",
               const std::vector<std::string>& selectors = {});

enum class Witnessing : std::uint8_t { off, where_possible, required };

struct Settings {
  std::uint64_t seed = 0;
  bool seed_given = false;
  Timer timer = Timer::span;
  bool strict = false;
  std::optional<double> call_timeout_s;  // the spec's by default
  double compile_timeout_s = 600;        // also for a Python entry's import and first calls
  Confinement confinement;
  std::string python;
  stats::StopRule stop_rule;
  bool with_baseline = true;
  Witnessing witnessing = Witnessing::off;
  bool with_errors = false;  // measure the largest errors of elements too
  bool keep_going = false;   // give every case its own verdict, in a new worker if need be
  std::vector<fs::path> also_writable;
  std::optional<double> drop_slower_than;  // times the baseline, on any one case
  std::optional<double> audit_budget_s;    // for an executor: audit it instead
  bool with_timeline = false;     // for an executor: also trace a call of the first ranked case
  std::vector<std::string> tool;  // a profiler or sanitizer to run the worker under
};

struct Job {
  Spec spec;
  Submission submission;
  Plan plan;
  Settings settings;
};

// Told what is about to happen; `total` is 0 where there is nothing to count.
using Progress = std::function<void(const std::string& what, std::size_t done, std::size_t total)>;

// The job's submission, built for the device. Every failure, the machine's too, is a value.
Program build_for(const Job& job, const DeviceInfo& device);
// The same job with the problem's baseline as its submission. Throws UnsupportedError where there
// is none.
Job baseline_job(const Job& job, DeviceKind device);

// Whether a name such as "B200" or "NVIDIA_H100" fits the device.
bool is_called(const DeviceInfo& device, const std::string& name);

// A result with no cases yet: the facts that are known before anything runs.
Result start_result(const Job& job, const DeviceInfo& device, const Program& program);

// Runs `action`, turning a fault of the machine or the harness into a verdict. InputError passes
// through.
std::optional<Failure> guarded(const std::function<void()>& action);

}  // namespace podium
