// Running a program that handles submitted code. docs/containment.md says what this stops.
#pragma once

#include <string>
#include <vector>

#include "process/child.h"

namespace podium {

struct Sandbox {
  fs::path scratch;  // the working folder, HOME and TMPDIR
  std::vector<fs::path> also_writable;
  std::size_t memory_bytes = 0;
  // Profilers need privileges, sockets and other processes' memory; they get the limits only.
  bool limits_only = false;
};

// Half of the machine's memory.
std::size_t default_memory_limit();

class ConfinedChild : public Child {
 public:
  // The command's environment is added to a minimal one; nothing else is inherited.
  ConfinedChild(const Command& command, const Sandbox& sandbox);

  // What was applied, as the launcher reported it before any submitted code could run.
  [[nodiscard]] const std::vector<std::string>& measures() const { return measures_; }

 private:
  ConfinedChild(const Command& command, const Sandbox& sandbox, Pipe report);

  std::vector<std::string> measures_;
};

// Keeps other processes of this user from reading our memory and environment.
void protect_this_process();

}  // namespace podium
