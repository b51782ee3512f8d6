#include "process/log.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace podium {

void Log::append(std::string_view text) {
  const std::size_t room = std::min(half_ - head_.size(), text.size());
  head_ += text.substr(0, room);
  tail_ += text.substr(room);
  if (tail_.size() > half_) {
    dropped_ += tail_.size() - half_;
    tail_.erase(0, tail_.size() - half_);
  }
}

std::string Log::text() const {
  if (dropped_ == 0) return head_ + tail_;
  return fmt::format("{}\n[{} of output left out]\n{}", head_, format_bytes(dropped_), tail_);
}

}  // namespace podium
