// A problem.json, checked and typed. docs/adding-a-problem.md describes the file.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"
#include "core/tensor.h"
#include "spec/expression.h"

namespace podium {

struct AxisSpec {
  std::string name;
  std::int64_t multiple_of = 1;
  std::optional<std::int64_t> default_value;
};

struct TensorSpec {
  std::string name;
  DType dtype = DType::f32;
  std::vector<Expression> shape;
  bool is_output = false;
  std::string description;
  std::vector<int> python_axes;  // the permutation that a Python entry sees
};

struct FamilySpec {
  std::string name;
  std::string description;
  std::optional<double> default_cond;  // present where the family takes a cond
};

// One shape and one kind of input.
struct Case {
  AxisValues axes;
  std::string family;
  double cond = 0;
  double scale = 1;
  std::uint64_t seed = 0;  // tells apart cases that are otherwise alike

  bool operator==(const Case&) const = default;
};

struct Suite {
  std::vector<Case> tests;
  std::vector<Case> ranked;
};

// The fastest arithmetic that could do a problem's work, for its roofline.
enum class Unit : std::uint8_t { fp32, tf32, fp16, fp8, fp4 };
constexpr auto names_of(Unit) { return std::array{"fp32", "tf32", "fp16", "fp8", "fp4"}; }

struct WorkSpec {
  Expression flops;
  Expression bytes;
  Unit unit = Unit::fp32;
};

// Named parameters that the problem's checker reads.
using GateSpec = std::map<std::string, Expression>;

struct Spec {
  std::string name;
  int version = 1;
  std::string title;
  std::string description;
  std::string credit;
  std::string reference;  // the folder of reference/ that generates and checks it
  std::vector<std::string> aliases;
  std::vector<AxisSpec> axes;
  std::vector<TensorSpec> tensors;
  std::vector<FamilySpec> families;  // the first is the default
  bool scalable = false;             // whether a case may scale its input
  std::string gate_description;
  GateSpec gates;
  GateSpec strict_gates;
  WorkSpec work;
  std::vector<std::string> python_arguments;
  double call_timeout_s = 30;
  std::map<std::string, Suite> suites;
  std::string hash;  // of the rules; descriptions, spacing and key order do not count

  [[nodiscard]] std::vector<std::string> axis_names() const;
  // These throw InputError for an unknown name.
  [[nodiscard]] const FamilySpec& family(const std::string& wanted) const;
  [[nodiscard]] const Suite& suite(const std::string& wanted) const;
};

Spec parse_spec(std::string_view text, const std::string& origin);
Spec load_spec(const fs::path& path);

}  // namespace podium
