#include "spec/expression.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"

namespace podium {
namespace {

// Recursive descent that computes as it reads; expressions are short and seldom evaluated.
class Evaluator {
 public:
  Evaluator(std::string_view text, const AxisValues& axes) : text_(text), axes_(axes) {}

  double whole() {
    const double value = sum();
    if (peek() != '\0' || at_ < text_.size()) fail("expected an operator");
    return value;
  }

 private:
  [[noreturn]] void fail(std::string_view complaint) const {
    throw InputError("in '{}' at column {}: {}", one_line(text_, 80), at_ + 1, complaint);
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_]))) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  void require(char wanted) {
    if (!take(wanted)) fail(fmt::format("expected '{}'", wanted));
  }

  double sum() {
    double value = product();
    while (peek() == '+' || peek() == '-') value += text_[at_++] == '+' ? product() : -product();
    return value;
  }

  double product() {
    double value = signed_power();
    while (peek() == '*' || peek() == '/') {
      value = text_[at_++] == '*' ? value * signed_power() : value / signed_power();
    }
    return value;
  }

  double signed_power() {
    if (++depth_ > limits::kNesting)
      fail(fmt::format("nested deeper than the limit of {}", limits::kNesting));
    double value = take('-') ? -signed_power() : atom();
    if (take('^')) value = std::pow(value, signed_power());
    --depth_;
    return value;
  }

  double atom() {
    if (take('(')) return closed_sum();
    const auto first = static_cast<unsigned char>(peek());
    if (std::isalpha(first) || first == '_') return named();
    double value = 0;
    const char* const start = text_.data() + at_;
    const auto [end, error] = std::from_chars(start, text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("expected a number, an axis or '('");
    at_ += end - start;
    return value;
  }

  double closed_sum() {
    const double value = sum();
    require(')');
    return value;
  }

  double named() {
    const std::size_t start = at_;
    while (at_ < text_.size() && is_identifier(text_.substr(start, at_ - start + 1))) ++at_;
    const std::string name(text_.substr(start, at_ - start));
    if (take('(')) return call(name, start);
    if (name == "eps") return 0x1p-23;
    if (const auto axis = axes_.find(name); axis != axes_.end())
      return static_cast<double>(axis->second);
    std::vector<std::string> known;
    for (const auto& axis : axes_) known.push_back(axis.first);
    at_ = start;
    fail(fmt::format("unknown axis '{}'; {}", name, suggest(name, known)));
  }

  double call(const std::string& name, std::size_t start) {
    if (name == "ceil") return std::ceil(closed_sum());
    if (name == "floor") return std::floor(closed_sum());
    if (name == "sqrt") return std::sqrt(closed_sum());
    if (name == "log2") return std::log2(closed_sum());
    if (name == "min" || name == "max") {
      const double first = sum();
      require(',');
      const double second = closed_sum();
      return name == "min" ? std::min(first, second) : std::max(first, second);
    }
    const std::vector<std::string> known{"ceil", "floor", "sqrt", "log2", "min", "max"};
    at_ = start;
    fail(fmt::format("unknown function '{}'; {}", name, suggest(name, known)));
  }

  std::string_view text_;
  const AxisValues& axes_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Expression::Expression(std::string text, std::span<const std::string> axes)
    : text_(std::move(text)) {
  if (text_.size() > limits::kExpressionBytes) {
    throw InputError("the expression is longer than the limit of {} bytes",
                     limits::kExpressionBytes);
  }
  AxisValues ones;
  for (const auto& axis : axes) ones[axis] = 1;
  Evaluator(text_, ones).whole();
}

double Expression::evaluate(const AxisValues& axes) const {
  const double value = Evaluator(text_, axes).whole();
  if (!std::isfinite(value)) throw InputError("'{}' has no finite value here", one_line(text_, 80));
  return value;
}

}  // namespace podium
