// A strip is 32 columns of a matrix, held in the registers of a block or a cluster. It is cut into
// chunks of 32 rows, and a warp holds one or two of them as the tensor cores hold the sums of the
// transposed strip. The same registers thus serve as an operand, as sums, and for plain arithmetic.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "../common/ptx_async_copy.cuh"
#include "../common/ptx_store.cuh"
#include "../common/target.cuh"
#include "../common/warp.cuh"
#include "extent.cuh"

namespace qr {

constexpr unsigned kAllLanes = 0xFFFFFFFF;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % 32); }

// Where there is one value for each column of the strip, lane 4·g + t keeps that of column 8·t + g.
__device__ __forceinline__ int own_column() { return lane() % 4 * 8 + lane() / 4; }

// The lane whose own column is 8·c + g.
__device__ __forceinline__ int lane_owning(int c, int g) { return 4 * g + c; }

// Of such values, that of column 8·c + g.
__device__ __forceinline__ float of_column(float own, int c) {
  return __shfl_sync(kAllLanes, own, c, 4);
}

// Combines each of a lane's four columns over the four lanes that share it, into one value a lane.
template <class Combine>
__device__ __forceinline__ float fold_columns(const float (&part)[4], Combine combine) {
  const bool upper = (lane() & 2) != 0;
  const bool odd = (lane() & 1) != 0;
  const float x =
      combine(upper ? part[2] : part[0], __shfl_xor_sync(kAllLanes, upper ? part[0] : part[2], 2));
  const float y =
      combine(upper ? part[3] : part[1], __shfl_xor_sync(kAllLanes, upper ? part[1] : part[3], 2));
  return combine(odd ? y : x, __shfl_xor_sync(kAllLanes, odd ? x : y, 1));
}

// The power of two that brings a column's largest value to between 128 and 256. Reflections keep
// the column's length, so with up to 16384 rows no value can then overflow fp16, nor a square fp32.
__device__ __forceinline__ float scale_for(float largest) {
  const int exponent = max(__float_as_int(largest) >> 23, 8);
  return __int_as_float((261 - exponent) << 23);
}
__device__ __forceinline__ float inverse_of_scale(float scale) {
  return __int_as_float((254 << 23) - __float_as_int(scale));
}

// Where a warp's rows begin, in a row-major matrix of this size.
struct Window {
  int rows;
  int cols;
  int top;
  int left;

  [[nodiscard]] __device__ __forceinline__ bool holds_whole(int chunk) const {
    return top + kWidth * (chunk + 1) <= rows && left + kWidth <= cols;
  }
};

// One warp's rows of a strip. In lane 4·g + t, at[c][i] lies in column 8·c + g and in row(i).
template <int kChunks>
struct Rows {
  static constexpr int kCount = 8 * kChunks;
  float at[4][kCount];

  __device__ __forceinline__ static int row(int i) { return i / 2 * 8 + i % 2 + lane() % 4 * 2; }

  // Calls visit(c, i, offset in the matrix) for the values of chunk k that lie inside the matrix.
  template <class Visit>
  __device__ __forceinline__ static void for_each(int k, Window in, Visit visit) {
    const int col = in.left + lane() / 4;
    const int first = (in.top + row(0)) * in.cols + col;
    const auto walk = [&](bool whole) {
#pragma unroll
      for (int i = 8 * k; i < 8 * k + 8; ++i) {
#pragma unroll
        for (int c = 0; c < 4; ++c) {
          if (whole || (in.top + row(i) < in.rows && col + 8 * c < in.cols))
            visit(c, i, static_cast<std::int64_t>(first + (i / 2 * 8 + i % 2) * in.cols) + 8 * c);
        }
      }
    };
    if (in.holds_whole(k)) {
      walk(true);
    } else if (in.top + kWidth * k < in.rows) {
      walk(false);
    }
  }

  // Whatever lies outside the matrix is zero.
  __device__ __forceinline__ void load(int k, const float* matrix, Window in) {
    clear(k);
    for_each(k, in, [&](int c, int i, std::int64_t offset) { at[c][i] = __ldcs(matrix + offset); });
  }

  // The same for all chunks. Whole, aligned ones come by way of shared memory, where far more
  // bytes can be in flight than through what is left of L1.
  __device__ __forceinline__ void load(const float* matrix, Window in, float (*stage)[kWidth]) {
    const auto is_staged = [&](int k) { return in.cols % 4 == 0 && in.holds_whole(k); };
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int r = 4 * i + lane() / 8;
      const int col = lane() % 8 * 4;
      if (is_staged(i / 8))
        ptx::copy_async(&stage[r][col ^ (r / 2 % 4 * 8)],
                        matrix + ((in.top + r) * in.cols + in.left + col));
    }
    ptx::commit_copies();
    ptx::wait_for_copies<0>();
    __syncwarp();
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (is_staged(k)) {
#pragma unroll
        for (int i = 32 * k; i < 32 * k + 32; ++i)
          at[i % 4][i / 4] = stage[row(i / 4)][(i % 4 ^ lane() % 4) * 8 + lane() / 4];
      } else {
        load(k, matrix, in);
      }
    }
  }

  __device__ __forceinline__ void store(int k, float* matrix, Window in) const {
    for_each(k, in, [&](int c, int i, std::int64_t offset) {
      ptx::store_streaming(matrix + offset, at[c][i]);
    });
  }

  // Frees the registers until unpark(). `place` is the warp's own, in shared memory.
  __device__ __forceinline__ void park(float4 (*place)[32]) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float* four = &at[i % 4][i / 4 * 4];
      place[i][lane()] = {four[0], four[1], four[2], four[3]};
    }
    __syncwarp();
  }

  __device__ __forceinline__ void unpark(const float4 (*place)[32]) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float4 parked = place[i][lane()];
      float* four = &at[i % 4][i / 4 * 4];
      four[0] = parked.x;
      four[1] = parked.y;
      four[2] = parked.z;
      four[3] = parked.w;
    }
    __syncwarp();
  }

  __device__ __forceinline__ void clear(int k) {
#pragma unroll
    for (int i = 0; i < 32; ++i) at[i / 8][8 * k + i % 8] = 0;
  }

  // The largest magnitude in the lane's own column.
  [[nodiscard]] __device__ __forceinline__ float largest() const {
    float part[4]{};
#pragma unroll
    for (int i = 0; i < 4 * kCount; ++i) part[i % 4] = fmaxf(part[i % 4], fabsf(at[i % 4][i / 4]));
    return fold_columns(part, [](float x, float y) { return fmaxf(x, y); });
  }

  // The sums of magnitudes and of squares in the lane's own column.
  [[nodiscard]] __device__ __forceinline__ float2 sizes() const {
    float magnitudes[4]{};
    float squares[4]{};
#pragma unroll
    for (int i = 0; i < 4 * kCount; ++i) {
      magnitudes[i % 4] += fabsf(at[i % 4][i / 4]);
      squares[i % 4] += at[i % 4][i / 4] * at[i % 4][i / 4];
    }
    const auto plus = [](float x, float y) { return x + y; };
    return {fold_columns(magnitudes, plus), fold_columns(squares, plus)};
  }

  __device__ __forceinline__ void scale(int k, float own_factor) {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      const float factor = of_column(own_factor, c);
#pragma unroll
      for (int i = 8 * k; i < 8 * k + 8; ++i) at[c][i] *= factor;
    }
  }
};

}  // namespace qr
