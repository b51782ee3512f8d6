// Faults throw; a wrong submission is a value (see verdict.h).
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace podium {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Bad usage or a bad input file: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// The part of those that lies in the flags, and so is no one submission's fault.
class UsageError : public InputError {
 public:
  using InputError::InputError;
};

// This machine cannot do what was asked: exit status 3.
class UnsupportedError : public Error {
 public:
  using Error::Error;
};

// The harness itself failed: exit status 3.
class HarnessError : public Error {
 public:
  using Error::Error;
};

[[noreturn]] inline void throw_system_error(std::string_view action, int code = errno) {
  throw HarnessError("cannot {}: {}", action, std::strerror(code));
}

}  // namespace podium
