// A chunk in shared memory, on its way between global memory and the registers. Global memory is
// thus moved in whole lines, and far more of it can be in flight than through what is left of L1.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "extent.cuh"

namespace qr {

constexpr unsigned kAllLanes = 0xFFFFFFFF;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % 32); }

// Where a warp's rows begin, in a row-major matrix of this size.
struct Window {
  int rows;
  int cols;
  int top;
  int left;

  [[nodiscard]] __device__ __forceinline__ bool meets(int chunk) const {
    return top + kWidth * chunk < rows;
  }
  [[nodiscard]] __device__ __forceinline__ bool holds_whole(int chunk) const {
    return top + kWidth * (chunk + 1) <= rows && left + kWidth <= cols;
  }
};

struct alignas(16) Stage {
  float values[kWidth][kWidth];

  // The swizzle keeps a warp's accesses in different banks.
  __device__ __forceinline__ float& at(unsigned row, unsigned col) {
    return values[row][col ^ (row / 2 % 4 * 8)];
  }

  // Calls wide(place, address) for every four values of a whole, aligned chunk. Else calls
  // narrow(place, address, is_inside) for every value.
  template <class Value, class Wide, class Narrow>
  __device__ __forceinline__ void for_each(Value* matrix, Window in, int chunk, const Wide& wide,
                                           const Narrow& narrow) {
    const int top = in.top + kWidth * chunk;
    if (in.holds_whole(chunk) && in.cols % 4 == 0 &&
        reinterpret_cast<std::uintptr_t>(matrix) % 16 == 0) {
      const int row = lane() / 8;
      const int col = lane() % 8 * 4;
      Value* const first = matrix + ((top + row) * in.cols + in.left + col);
#pragma unroll
      for (int i = 0; i < kWidth; i += 4) wide(at(row + i, col), first + i * in.cols);
    } else {
      const int rows = in.left + lane() < in.cols ? in.rows - top : 0;
      Value* address = matrix + (std::int64_t{top} * in.cols + in.left + lane());
#pragma unroll 8
      for (int row = 0; row < kWidth; ++row, address += in.cols)
        narrow(at(row, lane()), address, row < rows);
    }
  }
};

}  // namespace qr
