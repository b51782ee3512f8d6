#include "device/health.h"

#include <dlfcn.h>

#include <array>
#include <utility>

namespace podium {
namespace {

// NVML comes with the driver, and its header is not in every toolkit; these are from its manual.
constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kClockSm = 1;
constexpr int kClockMemory = 2;
constexpr std::array<std::pair<std::uint64_t, const char*>, 3> kSlowdowns{{
    {0x04, "its power cap"},
    {0x20 | 0x40, "heat"},
    {0x08 | 0x80, "a hardware slowdown"},
}};

template <class... Args>
int nvml(const char* name, Args... args) {
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const function = library ? ::dlsym(library, name) : nullptr;
  return function ? reinterpret_cast<int (*)(Args...)>(function)(args...) : -1;
}

}  // namespace

std::optional<Health> read_health(const DeviceInfo& device) {
  if (device.kind != DeviceKind::cuda) return std::nullopt;
  static const bool ready = nvml("nvmlInit_v2") == kSuccess;
  void* handle = nullptr;
  if (!ready || nvml("nvmlDeviceGetHandleByUUID", device.uuid.c_str(), &handle) != kSuccess)
    return std::nullopt;
  Health health;
  std::array<char, 96> driver{};
  nvml("nvmlSystemGetDriverVersion", driver.data(), unsigned{driver.size()});
  health.driver = driver.data();
  nvml("nvmlDeviceGetClockInfo", handle, kClockSm, &health.sm_mhz);
  nvml("nvmlDeviceGetClockInfo", handle, kClockMemory, &health.memory_mhz);
  nvml("nvmlDeviceGetCurrentClocksEventReasons", handle, &health.clock_reasons);
  // Asked for a list of no entries, it says how many there are.
  unsigned count = 0;
  if (nvml("nvmlDeviceGetComputeRunningProcesses_v3", handle, &count,
           static_cast<void*>(nullptr)) == kInsufficientSize) {
    health.processes = count;
  }
  return health;
}

std::vector<std::string> health_warnings(const Health& health, unsigned own_processes) {
  std::vector<std::string> warnings;
  for (const auto& [mask, cause] : kSlowdowns) {
    if ((health.clock_reasons & mask) != 0) {
      warnings.push_back(std::string("the GPU was throttled by ") + cause + "; times may be high");
    }
  }
  if (health.processes > own_processes)
    warnings.emplace_back("another process is using this GPU; times may be high");
  return warnings;
}

}  // namespace podium
