// What an evaluation found. docs/results.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/verdict.h"

namespace podium {

enum class Timer : std::uint8_t { span, events, steady };
constexpr auto names_of(Timer) { return std::array{"span", "events", "steady"}; }

enum class Mode : std::uint8_t { test, benchmark, leaderboard };
constexpr auto names_of(Mode) { return std::array{"test", "benchmark", "leaderboard"}; }

enum class CaseKind : std::uint8_t { test, benchmark };
constexpr auto names_of(CaseKind) { return std::array{"test", "benchmark"}; }

enum class DeviceKind : std::uint8_t { cpu, cuda };
constexpr auto names_of(DeviceKind) { return std::array{"cpu", "cuda"}; }

// How the ranked cases' times become one score.
enum class Ranking : std::uint8_t { geometric, mean, last };
constexpr auto names_of(Ranking) { return std::array{"geometric", "mean", "last"}; }

// A 95% confidence interval.
struct Interval {
  double low = 0;
  double high = 0;
};

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  std::string name;
  int index = 0;
  std::string uuid;
  int compute_capability = 0;  // 90 for 9.0
  int processors = 0;          // multiprocessors, or hardware threads
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  int max_clock_mhz = 0;
  double peak_bytes_per_us = 0;
};

// A kernel, copy or memset of one call.
struct Activity {
  std::string name;
  double start_us = 0;
  double duration_us = 0;
};

struct CaseResult {
  std::string name;
  CaseKind kind = CaseKind::test;
  Verdict verdict = Verdict::pass;
  std::string message;
  std::optional<Cause> cause;  // of a failure
  std::vector<double> samples_us;
  std::optional<double> median_us;
  std::optional<Interval> interval_us;
  std::optional<double> baseline_median_us;
  std::optional<double> judge_clock_us;  // the quickest call as the judge saw it
  std::optional<double> host_us;         // until the call returned, by the worker's clock
  std::optional<double> witness_us;      // first to last work, by the GPU's counters
  bool gated = false;
  double floor_us = 0;
  double flops = 0;
  double bytes = 0;
  bool memory_bound = false;
  double gate_used = 0;
  std::optional<double> strict_gate_used;
  std::optional<double> reference_distance;
  std::optional<double> max_absolute_error;
  std::optional<double> max_relative_error;

  [[nodiscard]] std::optional<double> speedup() const {
    if (!median_us || !baseline_median_us) return std::nullopt;
    return *baseline_median_us / *median_us;
  }
};

struct Result {
  std::string problem;
  Verdict verdict = Verdict::pass;
  std::string message;
  std::optional<Cause> cause;  // of a failure
  std::string file;
  std::string language;
  Mode mode = Mode::leaderboard;
  std::string suite;
  std::uint64_t seed = 0;
  bool seed_given = false;  // so that the submission may have met these inputs before
  Timer timer = Timer::steady;
  bool strict = false;
  std::optional<bool> passes_strict;
  DeviceInfo device;

  Ranking ranking = Ranking::geometric;
  std::optional<double> score_us;
  std::optional<Interval> score_interval_us;
  std::optional<double> baseline_score_us;
  bool witnessed = false;  // in every timed call
  std::vector<CaseResult> cases;
  std::vector<Activity> timeline;  // of one call, in a profile

  std::string source_hash;
  std::string spec_hash;
  int spec_version = 0;
  std::string time;
  double duration_s = 0;
  std::map<std::string, std::string> versions;
  std::map<std::string, double> clocks_mhz;
  std::vector<std::string> fixed_inputs;  // those that the problem makes the same in every call
  std::vector<std::string> libraries;
  std::optional<bool> library_only;  // whether all of its GPU work was a library's
  std::vector<std::string> containment;
  std::vector<std::string> warnings;
  std::string log;

  [[nodiscard]] std::optional<double> speedup() const {
    if (!score_us || !baseline_score_us) return std::nullopt;
    return *baseline_score_us / *score_us;
  }

  // The first failure decides the verdict. A result that did not pass has no score.
  void fail(const Failure& failure) {
    if (verdict != Verdict::pass) return;
    verdict = failure.verdict;
    message = failure.message;
    cause = failure.cause;
    score_us = baseline_score_us = std::nullopt;
    score_interval_us = std::nullopt;
  }
};

}  // namespace podium
