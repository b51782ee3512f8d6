// What ptxas reports of each kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace podium {

struct KernelResources {
  std::string name;
  int registers = 0;
  int shared_bytes = 0;  // static only
  int stack_bytes = 0;
  int spill_store_bytes = 0;
  int spill_load_bytes = 0;
};

std::vector<KernelResources> kernel_resources(std::string_view compiler_log);
// The log less that report: warnings and errors.
std::string diagnostics_of(std::string_view compiler_log);

}  // namespace podium
