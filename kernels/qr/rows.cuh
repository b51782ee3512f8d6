// A strip is 32 columns of a matrix, held in the registers of a block or a cluster. It is cut into
// chunks of 32 rows, and a warp holds one or two of them as the tensor cores hold the sums of the
// transposed strip. The same registers thus serve as an operand, as sums, and for plain arithmetic.
#pragma once

#include "../common/ptx_async_copy.cuh"
#include "../common/ptx_store.cuh"
#include "../common/target.cuh"
#include "../common/warp.cuh"
#include "stage.cuh"

namespace qr {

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

// Of a column's values.
struct Measures {
  float largest;     // magnitude
  float magnitudes;  // their sum
  float squares;     // their sum
};

// One warp's rows of a strip. In lane 4·g + t, at[c][i] lies in column 8·c + g and in row(i).
template <int kChunks>
struct Rows {
  static constexpr int kCount = 8 * kChunks;
  float at[4][kCount];

  __device__ __forceinline__ static int row(int i) { return i / 2 * 8 + i % 2 + lane() % 4 * 2; }

  // Whatever lies outside the matrix is zero. The stages are the warp's own, one for each chunk.
  // meanwhile() is called while the values are on their way.
  template <class Meanwhile>
  __device__ __forceinline__ void load(const float* matrix, Window in, Stage* stages,
                                       const Meanwhile& meanwhile) {
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (!in.meets(k)) break;
      stages[k].for_each(
          matrix, in, k, [](float& to, const float* from) { ptx::copy_async(&to, from); },
          [](float& to, const float* from, bool is_inside) {
            if (is_inside) {
              ptx::copy_word_async(&to, from);
            } else {
              to = 0;
            }
          });
    }
    ptx::commit_copies();
    meanwhile();
    ptx::wait_for_copies<0>();
    __syncwarp();
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (!in.meets(k)) {
        clear(k);
        continue;
      }
#pragma unroll
      for (int i = 0; i < 32; ++i) at[i % 4][8 * k + i / 4] = staged(stages[k], i % 4, i / 4);
    }
  }

  __device__ __forceinline__ void store(int k, float* matrix, Window in, Stage& stage) const {
    if (!in.meets(k)) return;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 32; ++i) staged(stage, i % 4, i / 4) = at[i % 4][8 * k + i / 4];
    __syncwarp();
    stage.for_each(
        matrix, in, k,
        [](float& from, float* to) {
          ptx::store_streaming(reinterpret_cast<float4*>(to), reinterpret_cast<float4&>(from));
        },
        [](float from, float* to, bool is_inside) {
          if (is_inside) ptx::store_streaming(to, from);
        });
    __syncwarp();
  }

  // Stage::at() for at[c][i], in a form from which the compiler makes constant offsets.
  __device__ __forceinline__ static float& staged(Stage& stage, int c, int i) {
    return stage.values[row(i)][(c ^ lane() % 4) * 8 + lane() / 4];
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

  // Of the lane's own column.
  [[nodiscard]] __device__ __forceinline__ Measures measures() const {
    float largest[4]{};
    float magnitudes[4]{};
    float squares[4]{};
#pragma unroll
    for (int i = 0; i < 4 * kCount; ++i) {
      const float value = at[i % 4][i / 4];
      largest[i % 4] = fmaxf(largest[i % 4], fabsf(value));
      magnitudes[i % 4] += fabsf(value);
      squares[i % 4] += value * value;
    }
    const auto plus = [](float x, float y) { return x + y; };
    return {fold_columns(largest, [](float x, float y) { return fmaxf(x, y); }),
            fold_columns(magnitudes, plus), fold_columns(squares, plus)};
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
