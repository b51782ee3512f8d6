#include "process/spawn.h"

#include <fcntl.h>
#include <spawn.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/error.h"
#include "core/paths.h"

namespace podium {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Environment inherited_environment() {
  Environment environment;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (const auto mark = text.find('='); mark != std::string::npos) {
      environment[text.substr(0, mark)] = text.substr(mark + 1);
    }
  }
  return environment;
}

Environment inherited_environment(std::initializer_list<const char*> names) {
  Environment environment;
  for (const char* name : names) {
    if (const auto value = environment_value(name)) environment[name] = *value;
  }
  return environment;
}

pid_t spawn(const Command& command) {
  const int first_unused =
      std::max(3, command.descriptors.empty() ? 0 : command.descriptors.rbegin()->first + 1);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Sources move above every target first, so that placing one cannot overwrite another.
  std::vector<Fd> moved;
  for (int target = 0; target < first_unused; ++target) {
    if (const auto source = command.descriptors.find(target); source != command.descriptors.end()) {
      moved.emplace_back(::fcntl(source->second, F_DUPFD_CLOEXEC, first_unused));
      posix_spawn_file_actions_adddup2(&actions, moved.back().get(), target);
    } else {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, first_unused);
  if (!command.directory.empty())
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  auto arguments = command.arguments;
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment)
    variables.push_back(fmt::format("{}={}", name, value));
  pid_t pid = 0;
  const int code = posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                pointers_to(arguments).data(), pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (code != 0) throw_system_error("start " + arguments[0], code);
  return pid;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("make a pipe");
  read = Fd(ends[0]);
  write = Fd(ends[1]);
}

}  // namespace podium
