// Arithmetic over a problem's axes, for shapes, gates and work counts: "ceil(n/128)", "20*n*eps".
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace podium {

using AxisValues = std::map<std::string, std::int64_t>;

// Numbers, axes, eps (2^-23), + - * / ^, parentheses, ceil, floor, sqrt, log2, min and max.
class Expression {
 public:
  Expression() = default;
  // Throws InputError, with the column, for bad syntax or a name that is not an axis.
  Expression(std::string text, std::span<const std::string> axes);

  // Throws InputError where the value is not finite.
  [[nodiscard]] double evaluate(const AxisValues& axes) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "0";
};

}  // namespace podium
