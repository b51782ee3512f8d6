#include "device/cuda_call.h"

#include "core/error.h"

namespace podium {

void check_cuda(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  if (status == cudaErrorMemoryAllocation)
    throw UnsupportedError("{}: the GPU is out of memory", action);
  throw HarnessError("{}: {} ({})", action, cudaGetErrorString(status), cudaGetErrorName(status));
}

// The runtime numbers its errors as the driver does.
void check_cuda(CUresult status, std::string_view action) {
  check_cuda(static_cast<cudaError_t>(status), action);
}

void* driver_entry_point(const char* name) {
  void* entry = nullptr;
  check_cuda(
      cudaGetDriverEntryPointByVersion(name, &entry, CUDA_VERSION, cudaEnableDefault, nullptr),
      name);
  if (!entry) throw UnsupportedError("the NVIDIA driver lacks {}; update it", name);
  return entry;
}

}  // namespace podium
