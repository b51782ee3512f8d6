#include "process/last_will.h"

#include <sys/wait.h>

#include <csignal>

namespace podium {

LastWill::LastWill(const char* script, const std::vector<std::string>& arguments,
                   Environment environment) {
  Pipe pipe;
  Command command{
      .arguments = {"/bin/sh", "-c", std::string("trap '' HUP INT TERM; read -r _; ") + script,
                    "cleanup"},
      .environment = std::move(environment),
      .descriptors = {{0, pipe.read.get()}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  shell_ = spawn(command);
  lifeline_ = std::move(pipe.write);
}

LastWill::~LastWill() {
  lifeline_.reset();
  ::waitpid(shell_, nullptr, 0);
}

void LastWill::revoke() const { ::kill(shell_, SIGKILL); }

}  // namespace podium
