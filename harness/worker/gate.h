#pragma once

#include <cuda_runtime_api.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace podium::worker {

// Holds a stream, so that a call's launches queue up and then run back to back. It is no kernel,
// since a witness would count that. Such a wait has no deadline, so a thread opens it in time.
class Gate {
 public:
  Gate();

  void close(cudaStream_t stream);
  // Whether it was still closed.
  bool open();

 private:
  void open_when_overdue(const std::stop_token& stop);

  // The number of the last closing that has ended. The GPU sees it.
  volatile unsigned* opened_ = nullptr;
  unsigned closings_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::jthread watchdog_;
};

}  // namespace podium::worker
