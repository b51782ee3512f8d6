// Checked calls into CUDA. The driver is reached through the runtime, because a program that
// links it cannot start on a machine without a GPU.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <string_view>

namespace podium {

// These throw UnsupportedError when memory runs out, and HarnessError for any other error.
void check_cuda(cudaError_t status, std::string_view action);
void check_cuda(CUresult status, std::string_view action);

void* driver_entry_point(const char* name);

}  // namespace podium

// Calls a driver function by name and checks its result.
#define PODIUM_DRIVER_CALL(function, ...)                                                 \
  do {                                                                                    \
    static const auto entry =                                                             \
        reinterpret_cast<decltype(&(function))>(::podium::driver_entry_point(#function)); \
    ::podium::check_cuda(entry(__VA_ARGS__), #function);                                  \
  } while (false)
