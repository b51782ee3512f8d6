#pragma once

#include <chrono>
#include <ctime>
#include <string>

namespace podium {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }
  [[nodiscard]] double microseconds() const { return seconds() * 1e6; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The present, as "2030-01-31T12:00:00Z".
std::string utc_now();
std::string utc_text(std::time_t time);

}  // namespace podium
