// What the judge and a worker say to each other. A worker reports times and mishaps; it has no
// way to say that a submission passed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/result.h"
#include "core/tensor.h"

namespace podium::protocol {

constexpr int kChannelFd = 3;
constexpr std::size_t kMaxMessageBytes = 32768;
constexpr std::size_t kMaxTextBytes = 16384;
// How long the gate holds a stream for a call that has not returned.
constexpr double kGateTimeoutUs = 20'000;

// Judge to worker.
struct Start {
  DeviceKind device = DeviceKind::cpu;
  std::int64_t device_index = 0;
  Timer timer = Timer::steady;
  bool under_tool = false;  // a profiler or sanitizer watches: no clock, exact allocations
  bool times_a_launch = false;
};
struct Load {};
struct OpenCase {};  // comes with two descriptors: the case's layout, and its memory
struct Call {
  bool defers_copies = false;  // of what it returns, which a witness would take for its work
};
struct CopyOut {};  // makes the deferred copies
struct Tidy {};     // the outputs are safe: let go of what the call returned
struct AskTimeline {};
struct CloseCase {};
struct Quit {};

// Worker to judge.
struct Started {  // sent before any submitted code is loaded
  Timer timer = Timer::steady;
  std::string note;      // why it is not the timer that was asked for
  double launch_us = 0;  // of an empty kernel among many, by the span timer, if asked for
};
struct Done {};
// An output that the judge must gather: from elsewhere in the case's memory, or from its own place.
struct Place {
  std::size_t tensor = 0;
  std::size_t offset = 0;
  Extents strides;
};
struct Timed {
  double time_us = 0;
  double host_us = 0;  // in the call, and in reading the clock and copying out after it
  bool gated = false;
  double call_us = 0;         // the first part of host_us
  bool missed = false;        // by the span timer, so that there is no time
  std::vector<DType> dtypes;  // of the outputs
  std::vector<Place> places;
  bool copies_due = false;
};
struct Timeline {  // of the last call
  std::vector<Activity> activities;
  std::size_t left_out = 0;
};
enum class Claim : std::uint8_t {
  error,
  build,
  machine,
  output,
  rule,
  shape,  // of an output
  dtype,
  package,        // is missing
  usual_package,  // one that a contest's machine has
  gpu_memory,     // ran out, which other processes can bring about
};
constexpr auto names_of(Claim) {
  return std::array{"error", "build", "machine", "output",        "rule",
                    "shape", "dtype", "package", "usual_package", "gpu_memory"};
}
struct Failed {
  Claim cause = Claim::error;
  std::string text;
};

using Body = std::variant<Start, Load, OpenCase, Call, Tidy, AskTimeline, CloseCase, Quit, Started,
                          Done, Timed, Timeline, Failed, CopyOut>;

// A reply repeats its request's random tag, so it cannot be written ahead of time.
struct Message {
  std::uint64_t tag = 0;
  Body body;
};

std::string encode(const Message& message);
// Nothing for bytes that encode() could not have written.
std::optional<Message> decode(std::string_view bytes);

}  // namespace podium::protocol
