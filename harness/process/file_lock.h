#pragma once

#include <functional>

#include "core/fd.h"
#include "core/files.h"

namespace podium {

// An exclusive lock that the kernel releases when its holder dies, however it dies.
class FileLock {
 public:
  FileLock() = default;
  // Calls `before_waiting` if another holder has it, then waits.
  explicit FileLock(const fs::path& path, const std::function<void()>& before_waiting = {});

 private:
  Fd fd_;
};

}  // namespace podium
