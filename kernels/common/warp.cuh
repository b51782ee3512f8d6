#pragma once

namespace common {

// Of this warp in its block. The shuffle tells the compiler that all lanes agree, so branches on
// the index cost no divergence, and what follows from it stays in uniform registers.
__device__ __forceinline__ int warp_index() {
  return __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);
}

}  // namespace common
