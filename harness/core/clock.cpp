#include "core/clock.h"

#include <array>
#include <ctime>

namespace podium {

std::string utc_now() { return utc_text(std::time(nullptr)); }

std::string utc_text(std::time_t time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace podium
