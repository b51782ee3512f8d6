#pragma once

#include <cuda_runtime_api.h>

namespace podium::worker {

// A kernel that does nothing, for trying the clock.
void launch_marker(cudaStream_t stream);

}  // namespace podium::worker
