#pragma once

#include <string>
#include <string_view>

namespace podium {

// Keeps the start and the end of a stream of any length.
class Log {
 public:
  explicit Log(std::size_t limit_bytes) : half_(limit_bytes / 2) {}

  void append(std::string_view text);
  [[nodiscard]] std::string text() const;

 private:
  std::size_t half_;
  std::string head_;
  std::string tail_;
  std::size_t dropped_ = 0;
};

}  // namespace podium
