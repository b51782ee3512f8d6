// The clocks for a GPU. They live as long as the worker, which ends without destructors.
#include <algorithm>

#include "core/clock.h"
#include "core/error.h"
#include "device/cuda_call.h"
#include "worker/activity.h"
#include "worker/clock.h"
#include "worker/gate.h"
#include "worker/marker.h"

CUresult cuProfilerStart();  // their header is not in every toolkit
CUresult cuProfilerStop();

namespace podium::worker {
namespace {

// Loading a module and making a graph each wait for the GPU once; only a habit drops the gate.
constexpr int kTimeoutsThatDropTheGate = 3;

class CudaClock : public Clock {
 public:
  // A blocking stream: launches on the default stream wait for it, and so for the gate.
  CudaClock() { check_cuda(cudaStreamCreate(&stream_), "create a stream"); }

  [[nodiscard]] void* stream() const final { return stream_; }

  // Pinned lines are released before the judge evicts the cache, or eviction would miss them.
  void tidy() final {
    wait();
    if (cudaCtxResetPersistingL2Cache() != cudaSuccess) cudaGetLastError();
  }

 protected:
  static void wait() { check_cuda(cudaDeviceSynchronize(), "the GPU reported"); }

  cudaStream_t stream_ = nullptr;
};

// Two events on a stream.
class Bracket {
 public:
  Bracket() {
    check_cuda(cudaEventCreate(&start_), "create an event");
    check_cuda(cudaEventCreate(&stop_), "create an event");
  }

  void start(cudaStream_t stream) {
    check_cuda(cudaEventRecord(start_, stream), "record an event");
  }
  void stop(cudaStream_t stream) { check_cuda(cudaEventRecord(stop_, stream), "the GPU reported"); }

  [[nodiscard]] double microseconds() const {
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_, stop_), "read the events");
    return 1000.0 * milliseconds;
  }

 private:
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

// The GPU switches to this process when its compute engine first has a command, which takes over
// 100 µs. A copy to or from the host needs no switch, so one could otherwise fall inside a span.
class ContextSwitch {
 public:
  // A stream of its own, since an event follows its stream's last copy to the copy engine.
  ContextSwitch() {
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
    check_cuda(cudaEventCreate(&event_), "create an event");
  }

  void force() {
    check_cuda(cudaEventRecord(event_, stream_), "record an event");
    check_cuda(cudaEventSynchronize(event_), "the GPU reported");
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
};

class SpanClock final : public CudaClock {
 public:
  SpanClock() {
    start_recording();
    launch_marker(stream_);
    wait();
    if (take_records().empty()) throw HarnessError("CUPTI recorded no kernels");
  }

  void begin_case() override {
    tidy();
    take_records();
    timeouts_in_a_row_ = 0;
  }

  void start() override {
    context_switch_.force();
    if (timeouts_in_a_row_ < kTimeoutsThatDropTheGate) gate_.close(stream_);
    bracket_.start(stream_);
    watch_ = {};
  }

  void stop() override {
    bracket_.stop(stream_);
    held_ = gate_.open();
    wait();
    elapsed_us_ = watch_.microseconds();
    timeouts_in_a_row_ = held_ ? 0 : timeouts_in_a_row_ + 1;
  }

  // Records made between calls come out with the next call's, and are charged to it.
  std::optional<protocol::Timed> read(int copies_out) override {
    records_ = take_records();
    const auto time_us =
        span_us(records_, {held_ ? bracket_.microseconds() : 0, copies_out, elapsed_us_});
    if (!time_us) return std::nullopt;
    return protocol::Timed{.time_us = *time_us, .gated = held_};
  }

  [[nodiscard]] protocol::Timeline timeline() const override { return timeline_of(records_); }

  double time_a_launch() override {
    constexpr int kLaunches = 128;
    double least_us = protocol::kGateTimeoutUs;
    for (int attempt = 0; attempt < 4; ++attempt) {
      start();
      for (int i = 0; i < kLaunches; ++i) launch_marker(stream_);
      stop();
      if (const auto timed = read(0)) least_us = std::min(least_us, timed->time_us);
    }
    records_.clear();
    return least_us / kLaunches;
  }

 private:
  ContextSwitch context_switch_;
  Gate gate_;
  Bracket bracket_;
  int timeouts_in_a_row_ = 0;
  bool held_ = false;  // until the call returned
  double elapsed_us_ = 0;
  Stopwatch watch_;
  std::vector<Record> records_;
};

class EventClock final : public CudaClock {
 public:
  EventClock() {
    check_cuda(cudaEventCreateWithFlags(&all_work_, cudaEventDisableTiming), "create an event");
    PODIUM_DRIVER_CALL(cuCtxGetCurrent, &context_);
  }

  void begin_case() override { tidy(); }
  void start() override { bracket_.start(stream_); }

  // The closing event waits for the whole context, so a stream that was never joined is charged.
  void stop() override {
    PODIUM_DRIVER_CALL(cuCtxRecordEvent, context_, all_work_);
    check_cuda(cudaStreamWaitEvent(stream_, all_work_), "the GPU reported");
    bracket_.stop(stream_);
    wait();
  }

  std::optional<protocol::Timed> read(int /*copies_out*/) override {
    return protocol::Timed{.time_us = bracket_.microseconds()};
  }

 private:
  CUcontext context_ = nullptr;
  Bracket bracket_;
  cudaEvent_t all_work_ = nullptr;
};

class ToolClock final : public CudaClock {
 public:
  void begin_case() override { calls_ = 0; }
  void start() override {
    if (++calls_ == 2) PODIUM_DRIVER_CALL(cuProfilerStart);
  }
  void stop() override {
    wait();
    if (calls_ == 2) PODIUM_DRIVER_CALL(cuProfilerStop);
  }
  std::optional<protocol::Timed> read(int /*copies_out*/) override { return protocol::Timed{}; }

 private:
  int calls_ = 0;
};

}  // namespace

std::unique_ptr<Clock> make_span_clock() { return std::make_unique<SpanClock>(); }
std::unique_ptr<Clock> make_event_clock() { return std::make_unique<EventClock>(); }
std::unique_ptr<Clock> make_tool_clock() { return std::make_unique<ToolClock>(); }

}  // namespace podium::worker
