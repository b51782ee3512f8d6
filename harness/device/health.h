// What NVML knows that could skew a time: clocks, throttling and other users of the GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/result.h"

namespace podium {

struct Health {
  std::string driver;
  unsigned sm_mhz = 0;
  unsigned memory_mhz = 0;
  std::uint64_t clock_reasons = 0;  // NVML's clock event reasons
  unsigned processes = 0;           // with a compute context
};

// Nothing for a CPU, or where NVML cannot be loaded.
std::optional<Health> read_health(const DeviceInfo& device);

// Sentences for the result. `own_processes` of those on the GPU are the judge's and its workers'.
std::vector<std::string> health_warnings(const Health& health, unsigned own_processes);

}  // namespace podium
