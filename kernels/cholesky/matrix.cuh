// One matrix of the batch and its factor, as every regime sees them.
#pragma once

#include <cuda_runtime.h>

#include <cfloat>
#include <cstdint>

#include "../common/ptx_store.cuh"
#include "../common/target.cuh"
#include "../common/warp.cuh"

namespace cholesky {

using common::warp_index;

struct Shape {
  std::int64_t batch;
  std::int64_t n;
};

// Both tensors are [batch][n][n], and aligned to 16 bytes. What `a` holds above its diagonal has
// no effect, unless a Config or a Policy says that it is symmetric.
struct Args : Shape {
  const float* a;
  float* l;
  void* workspace;
  cudaStream_t stream;
};

constexpr unsigned kAllLanes = ~0U;

__device__ __forceinline__ int lane_index() { return static_cast<int>(threadIdx.x % 32); }

// Kernels work on whole tiles, and a matrix that does not fill them is continued by the identity.
enum class Fit : std::uint8_t {
  kWhole,
  kAligned,  // 4 divides n, so it is still reached 16 bytes at a time
  kRagged,   // any n, an element at a time
};

template <Fit kFit>
struct Matrix {
  const float* a;
  float* l;
  int n;

  [[nodiscard]] __device__ __forceinline__ Matrix of_batch(std::int64_t index) const {
    return {a + index * n * n, l + index * n * n, n};
  }

  [[nodiscard]] __device__ __forceinline__ float at(int row, int col) const {
    if (kFit != Fit::kWhole && (row >= n || col >= n)) return row == col ? 1 : 0;
    return __ldg(a + std::int64_t{row} * n + col);
  }

  // Tiles of a and l are touched once, so they stream past whatever else L2 holds. `beyond` counts
  // on from `col`. Given apart, it can become the instruction's own offset.
  [[nodiscard]] __device__ __forceinline__ float4 four_at(int row, int col, int beyond = 0) const {
    if constexpr (kFit == Fit::kRagged) {
      col += beyond;
      return {at(row, col), at(row, col + 1), at(row, col + 2), at(row, col + 3)};
    } else {
      if (!has_four(row, col + beyond)) {
        const auto one_at = [&](int i) { return row == col + beyond + i ? 1.0F : 0.0F; };
        return {one_at(0), one_at(1), one_at(2), one_at(3)};
      }
      return __ldcs(reinterpret_cast<const float4*>(a + (std::int64_t{row} * n + col) + beyond));
    }
  }

  __device__ __forceinline__ void store_four(int row, int col, float4 values,
                                             int beyond = 0) const {
    float* to = l + (std::int64_t{row} * n + col) + beyond;
    if constexpr (kFit == Fit::kRagged) {
      col += beyond;
      if (row >= n) return;
      if (col < n) to[0] = values.x;
      if (col + 1 < n) to[1] = values.y;
      if (col + 2 < n) to[2] = values.z;
      if (col + 3 < n) to[3] = values.w;
    } else if (has_four(row, col + beyond)) {
      ptx::store_streaming(reinterpret_cast<float4*>(to), values);
    }
  }

  // The sum of a row's magnitudes near the diagonal: a cheap lower bound on the matrix's norm.
  // Every lane calls it, and kLanes neighbours share a row. Of a symmetric matrix it reads past the
  // diagonal, which is cheaper than going down the column.
  template <int kLanes, int kLoadsAtOnce = 8>
  [[nodiscard]] __device__ __forceinline__ float row_magnitude(int row, bool is_symmetric) const {
    constexpr int kWindow = 1024;
    const int first = max(0, min(row - kWindow / 2, n - kWindow));
    const int end = row < n ? min(n, first + kWindow) : 0;
    float sum = 0;
#pragma unroll 1
    for (int left = first + lane_index() % kLanes; left < end; left += kLanes * kLoadsAtOnce) {
      float values[kLoadsAtOnce];
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce; ++i) {
        const int col = left + i * kLanes;
        const bool is_mirrored = !is_symmetric && col > row;
        const float* from =
            a + std::int64_t{is_mirrored ? col : row} * n + (is_mirrored ? row : col);
        values[i] = col < end ? __ldg(from) : 0;
      }
#pragma unroll
      for (const float value : values) sum += fabsf(value);
    }
#pragma unroll
    for (int step = 1; step < kLanes; step *= 2) sum += __shfl_xor_sync(kAllLanes, sum, step);
    return sum;
  }

 private:
  [[nodiscard]] __device__ __forceinline__ bool has_four(int row, int col) const {
    return kFit == Fit::kWhole || (row < n && col < n);
  }
};

template <Fit kFit>
Matrix<kFit> first_matrix(const Args& args) {
  return {args.a, args.l, static_cast<int>(args.n)};
}

// Calls launch(matrix) with the first matrix, as the quickest Fit that it has.
template <class Launch>
void with_best_fit(const Args& args, bool is_whole, const Launch& launch) {
  if (is_whole) return launch(first_matrix<Fit::kWhole>(args));
  if (args.n % 4 == 0) return launch(first_matrix<Fit::kAligned>(args));
  launch(first_matrix<Fit::kRagged>(args));
}

}  // namespace cholesky
