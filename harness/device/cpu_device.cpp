#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "device/backends.h"

namespace podium {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kCacheLine = 64;
// No processor is asked for these. They are above what one core does today, so that the roofline
// stays a lower bound.
constexpr int kNominalClockMhz = 6000;
constexpr double kNominalBytesPerUsPerThread = 200e3;

// The value of the first "key : value" line of a file in /proc.
std::string proc_field(const char* file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

class CpuDevice final : public Device {
 public:
  using Device::Device;

  Memory allocate(std::size_t bytes) override {
    void* block = std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment);
    if (!block) throw UnsupportedError("cannot allocate {} of memory", format_bytes(bytes));
    return {static_cast<std::byte*>(block), [](std::byte* freed) { std::free(freed); }};
  }

  // The seals keep the other process from shrinking the block under us, which would be SIGBUS.
  SharedMemory allocate_shared(std::size_t bytes) override {
    Fd descriptor(::memfd_create("podium-tensors", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!descriptor || ::ftruncate(descriptor.get(), static_cast<off_t>(bytes)) != 0 ||
        ::fcntl(descriptor.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
      throw_system_error("make shared memory");
    }
    Memory memory = map_shared(descriptor, bytes);
    return {std::move(memory), std::move(descriptor)};
  }

  Memory map_shared(const Fd& descriptor, std::size_t bytes) override {
    void* block = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor.get(), 0);
    if (block == MAP_FAILED) throw UnsupportedError("cannot map {} of memory", format_bytes(bytes));
    return {static_cast<std::byte*>(block),
            [bytes](std::byte* mapped) { ::munmap(mapped, bytes); }};
  }

  std::size_t reclaim() override {
    const auto kib =
        std::strtoull(proc_field("/proc/meminfo", "MemAvailable").c_str(), nullptr, 10);
    return kib != 0 ? kib * 1024 : info().memory_bytes;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void fill(void* to, unsigned char byte, std::size_t bytes) override {
    std::memset(to, byte, bytes);
  }

  std::optional<std::size_t> first_difference(const void* a, const void* b,
                                              std::size_t bytes) override {
    if (std::memcmp(a, b, bytes) == 0) return std::nullopt;
    const auto* left = static_cast<const std::byte*>(a);
    return std::mismatch(left, left + bytes - 1, static_cast<const std::byte*>(b)).first - left;
  }

  void evict_cache() override {
    ballast_.resize(2 * info().l2_bytes, 1);
    const volatile unsigned char* bytes = ballast_.data();
    for (std::size_t at = 0; at < ballast_.size(); at += kCacheLine) static_cast<void>(bytes[at]);
  }

  void synchronize() override {}

 private:
  std::vector<unsigned char> ballast_;
};

}  // namespace

DeviceInfo describe_cpu() {
  const std::string model = proc_field("/proc/cpuinfo", "model name");
  const int threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  return {
      .kind = DeviceKind::cpu,
      .name = model.empty() ? "CPU" : model,
      .processors = threads,
      .memory_bytes = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE),
      .l2_bytes =
          static_cast<std::size_t>(std::max<long>(::sysconf(_SC_LEVEL2_CACHE_SIZE), limits::kMiB)),
      .max_clock_mhz = kNominalClockMhz,
      .peak_bytes_per_us = kNominalBytesPerUsPerThread * threads};
}

std::unique_ptr<Device> open_device(const DeviceInfo& info) {
  if (info.kind == DeviceKind::cuda) return open_cuda_device(info);
  return std::make_unique<CpuDevice>(info);
}

}  // namespace podium
