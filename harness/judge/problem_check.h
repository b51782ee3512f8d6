// A problem's own test: its checker accepts the baseline and refuses answers that must not win.
#pragma once

#include <array>

#include "judge/bench.h"

namespace podium {

enum class Fake : std::uint8_t {
  zeros,
  constant,
  input_copy,
  previous_answer,
  one_matrix,
  one_element
};
constexpr auto names_of(Fake) {
  return std::array{"zeros",           "constant",   "input_copy",
                    "previous_answer", "one_matrix", "one_element"};
}

struct ProblemCheckRow {
  std::string case_name;
  double baseline_gate_used = 0;
  std::optional<double> baseline_strict_gate_used;
  std::vector<double> fake_gate_used;  // in the order of Fake; each must be above 1
};

struct ProblemCheck {
  Result result;  // without cases
  std::vector<ProblemCheckRow> rows;
};

// `baseline` is a job whose submission is the problem's baseline.
ProblemCheck check_problem(Bench& bench, const Job& baseline, const Progress& progress);

}  // namespace podium
