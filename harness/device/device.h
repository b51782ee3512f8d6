// CPU and CUDA memory behind one interface, so that one judge serves both.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/fd.h"
#include "core/result.h"

namespace podium {

// Owns a block of a device's memory.
using Memory = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

// Memory that another process can map, given the descriptor.
struct SharedMemory {
  Memory memory;
  Fd descriptor;
};

// Operations run in the order of their calls. Those that return a value wait for it.
class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] bool is_cuda() const { return info_.kind == DeviceKind::cuda; }

  // These throw UnsupportedError when memory runs out. allocate() is cheap enough for every call.
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual SharedMemory allocate_shared(std::size_t bytes) = 0;
  virtual Memory map_shared(const Fd& descriptor, std::size_t bytes) = 0;
  // Hands back what allocate() has kept, and says how much is free.
  virtual std::size_t reclaim() = 0;

  // Either side may be host memory.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* to, unsigned char byte, std::size_t bytes) = 0;
  // The offset of the first byte that differs. Both blocks are whole, aligned 16-byte words.
  virtual std::optional<std::size_t> first_difference(const void* a, const void* b,
                                                      std::size_t bytes) = 0;
  // Reads at least twice the L2 cache's size. Writing would leave dirty lines, whose write-back
  // the next kernel would pay for.
  virtual void evict_cache() = 0;
  virtual void synchronize() = 0;

 private:
  DeviceInfo info_;
};

DeviceInfo describe_cpu();
// Those that CUDA_VISIBLE_DEVICES leaves. Makes no context.
std::vector<DeviceInfo> list_gpus();
// Why list_gpus() is empty, in CUDA's words.
std::string why_no_gpu();
// "13.0", or empty.
std::string cuda_driver_version();

// A GPU becomes the calling thread's current device.
std::unique_ptr<Device> open_device(const DeviceInfo& info);

}  // namespace podium
