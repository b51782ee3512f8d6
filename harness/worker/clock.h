// The fine clock. docs/timing.md gives the reasons for each step.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "device/device.h"
#include "protocol/messages.h"

namespace podium::worker {

class Clock {
 public:
  virtual ~Clock() = default;

  // The stream that submissions launch on; null on the CPU.
  [[nodiscard]] virtual void* stream() const { return nullptr; }
  // Forgets the work of prepare(), and all that was learnt of the last case.
  virtual void begin_case() {}

  virtual void start() = 0;
  // Returns once the device is idle.
  virtual void stop() = 0;
  // `copies_out` is how many of the worker's own copy kernels ran since the last read() or
  // begin_case(). Nothing where the clock missed the call.
  virtual std::optional<protocol::Timed> read(int copies_out) = 0;
  // After the judge has taken the outputs.
  virtual void tidy() {}
  [[nodiscard]] virtual protocol::Timeline timeline() const { return {}; }
  // See protocol::Started. Before any submitted code is loaded.
  virtual double time_a_launch() { return 0; }
};

std::unique_ptr<Clock> make_steady_clock();
std::unique_ptr<Clock> make_event_clock();
// Throws where CUPTI is refused.
std::unique_ptr<Clock> make_span_clock();
// For use under a profiler or sanitizer: marks the second call of a case, and times nothing.
std::unique_ptr<Clock> make_tool_clock();

// One timed call. `copy_out` returns how many copy kernels it launched.
std::optional<protocol::Timed> measure(Clock& clock, const std::function<void()>& call,
                                       const std::function<int()>& copy_out);

}  // namespace podium::worker
