#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/names.h"

namespace podium {

enum class Verdict : std::uint8_t {
  pass,
  wrong_answer,
  compile_error,
  runtime_error,
  timeout,
  rule_violation,
  unsupported,
  harness_error,
};

constexpr auto names_of(Verdict) {
  return std::array{"pass",    "wrong_answer",   "compile_error", "runtime_error",
                    "timeout", "rule_violation", "unsupported",   "harness_error"};
}

// Why a submission did not pass.
struct Failure {
  Verdict verdict = Verdict::harness_error;
  std::string message;
};

namespace exit_status {
constexpr int kPassed = 0;
constexpr int kFailed = 1;
constexpr int kBadInput = 2;
constexpr int kCannot = 3;
constexpr int kUndecided = 4;
}  // namespace exit_status

constexpr bool blames_machine(Verdict verdict) {
  return verdict == Verdict::unsupported || verdict == Verdict::harness_error;
}
constexpr bool blames_submission(Verdict verdict) {
  return verdict != Verdict::pass && !blames_machine(verdict);
}

constexpr int exit_status_of(Verdict verdict) {
  if (verdict == Verdict::pass) return exit_status::kPassed;
  return blames_submission(verdict) ? exit_status::kFailed : exit_status::kCannot;
}

}  // namespace podium
