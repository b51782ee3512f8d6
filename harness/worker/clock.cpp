#include "worker/clock.h"

#include "core/clock.h"

namespace podium::worker {
namespace {

class SteadyClock final : public Clock {
 public:
  void start() override { watch_ = {}; }
  void stop() override { time_us_ = watch_.microseconds(); }
  protocol::Timed read(int /*copies_out*/) override { return {.time_us = time_us_}; }

 private:
  Stopwatch watch_;
  double time_us_ = 0;
};

}  // namespace

std::unique_ptr<Clock> make_steady_clock() { return std::make_unique<SteadyClock>(); }

protocol::Timed measure(Clock& clock, const std::function<void()>& call,
                        const std::function<int()>& copy_out) {
  clock.start();
  const Stopwatch host;
  call();
  const double call_us = host.microseconds();
  clock.stop();
  const Stopwatch afterwards;
  protocol::Timed timed = clock.read(copy_out());
  timed.host_us = call_us + afterwards.microseconds();
  return timed;
}

}  // namespace podium::worker
