#pragma once

#include <string>
#include <vector>

#include "process/spawn.h"

namespace podium {

// Clean-up that happens even if this process is killed outright. A small shell waits on a pipe
// that only we hold, and runs the script when the pipe closes.
class LastWill {
 public:
  // The script is a literal; anything else reaches it as "$1", "$2", ... Other processes can read a
  // shell's environment, so by default it gets little of ours.
  LastWill(const char* script, const std::vector<std::string>& arguments,
           Environment environment = inherited_environment({"PATH", "TMPDIR"}));
  LastWill(const LastWill&) = delete;
  LastWill& operator=(const LastWill&) = delete;
  // Runs the script, unless revoked, and waits for it.
  ~LastWill();

  void revoke() const;

 private:
  Fd lifeline_;
  pid_t shell_ = 0;
};

}  // namespace podium
