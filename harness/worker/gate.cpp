#include "worker/gate.h"

#include <chrono>

#include "device/cuda_call.h"
#include "protocol/messages.h"

namespace podium::worker {

Gate::Gate() {
  void* word = nullptr;
  check_cuda(cudaHostAlloc(&word, sizeof *opened_, cudaHostAllocMapped), "allocate the gate");
  opened_ = static_cast<unsigned*>(word);
  *opened_ = 0;
  watchdog_ = std::jthread([this](const std::stop_token& stop) { open_when_overdue(stop); });
}

void Gate::close(cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  PODIUM_DRIVER_CALL(cuStreamWaitValue32, stream, reinterpret_cast<CUdeviceptr>(opened_),
                     ++closings_, CU_STREAM_WAIT_VALUE_GEQ);
  changed_.notify_one();
}

bool Gate::open() {
  const std::scoped_lock lock(mutex_);
  const bool held = *opened_ != closings_;
  *opened_ = closings_;
  changed_.notify_one();
  return held;
}

void Gate::open_when_overdue(const std::stop_token& stop) {
  const std::chrono::duration<double, std::micro> patience(protocol::kGateTimeoutUs);
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return *opened_ != closings_; })) {
    const unsigned closing = closings_;
    if (!changed_.wait_for(lock, patience, [&] { return *opened_ >= closing; })) *opened_ = closing;
  }
}

}  // namespace podium::worker
