// A factored strip as later strips want it: V and T of Q = I − V·T·Vᵀ, as tensor-core operands.
// A value is an fp16 number and, where it is split, a second one for what rounding left over.
#pragma once

#include <cuda_fp16.h>

#include "householder.cuh"

namespace qr {

// V and T are stored this much larger, which keeps their low parts clear of fp16's underflow.
constexpr float kLift = 32;

struct Halves {
  unsigned high;
  unsigned low;
};

__device__ __forceinline__ Halves split(float x, float y) {
  const auto bits = [](__half2_raw pair) { return pair.x | static_cast<unsigned>(pair.y) << 16; };
  const __half2 high = __floats2half2_rn(x, y);
  const float2 rounded = __half22float2(high);
  return {bits(high), bits(__floats2half2_rn(x - rounded.x, y - rounded.y))};
}

__device__ __forceinline__ float2 join(Halves pair) {
  const auto values = [](unsigned bits) {
    return __half22float2(
        __half2_raw{static_cast<std::uint16_t>(bits), static_cast<std::uint16_t>(bits >> 16)});
  };
  const float2 high = values(pair.high);
  const float2 low = values(pair.low);
  return {high.x + low.x, high.y + low.y};
}

// A chunk of V. Each group of 8 rows is four 8×8 matrices, whose rows are V's columns.
struct VChunk {
  using Part = uint4[4][32];
  Part words[2];

  __device__ __forceinline__ void put(int group, int c, Halves pair) {
    reinterpret_cast<unsigned*>(words[0][group])[32 * c + lane()] = pair.high;
    reinterpret_cast<unsigned*>(words[1][group])[32 * c + lane()] = pair.low;
  }

  [[nodiscard]] __device__ __forceinline__ Halves get(int group, int c) const {
    return {reinterpret_cast<const unsigned*>(words[0][group])[32 * c + lane()],
            reinterpret_cast<const unsigned*>(words[1][group])[32 * c + lane()]};
  }
};

// words[part][4·j + t] holds rows 8·c + 2·t and the next of column j, for c = 0 to 3.
struct TFactor {
  uint4 words[2][128];

  // A lane's share of columns 8·group to 8·group + 7, of T or of Tᵀ, as a right operand.
  template <bool kTransposed>
  [[nodiscard]] __device__ __forceinline__ uint4 operand(int part, int group) const {
    if constexpr (!kTransposed) return words[part][group * 32 + lane()];
    const auto element = [&](int row, int column) -> unsigned {
      const uint4& rows = words[part][4 * column + row % 8 / 2];
      return reinterpret_cast<const std::uint16_t*>(&rows)[row / 8 * 2 + row % 2];
    };
    const auto pair = [&](int c) {
      const int row = 8 * group + lane() / 4;
      const int column = 8 * c + 2 * (lane() % 4);
      return element(row, column) | element(row, column + 1) << 16;
    };
    return {pair(0), pair(1), pair(2), pair(3)};
  }
};

// Writes chunk k of finished rows. On the diagonal, V has ones and zeros where the rows hold R.
template <bool kDiagonal, int kChunks>
__device__ __forceinline__ void write_v(const Rows<kChunks>& rows, int k, VChunk& to) {
  const auto v = [&](int c, int i) {
    const int below = kDiagonal ? rows.row(i) - (8 * c + lane() / 4) : 1;
    return kLift * (below > 0 ? rows.at[c][i] : below == 0 ? 1.0F : 0.0F);
  };
#pragma unroll
  for (int group = 0; group < 4; ++group) {
#pragma unroll
    for (int c = 0; c < 4; ++c)
      to.put(group, c, split(v(c, 8 * k + 2 * group), v(c, 8 * k + 2 * group + 1)));
  }
}

// What one warp notes during the steps, to make T from.
struct alignas(16) StepNotes {
  float with_v[kWidth][kWidth];  // [j][k]: reflector j times the tail of column k, for k < j
  float2 weights[kWidth];        // tau, and tau times to_v

  // T is the inverse of diag(1/tau) plus the upper part of Vᵀ·V. A lane solves for a column,
  // multiplying by tau where it would divide, so that tau = 0 is no special case.
  __device__ __forceinline__ void write_t(const Reflector& own, TFactor& to) {
    weights[own_column()] = {kLift * own.tau, own.tau * own.to_v};
    __syncwarp();
    float column[kWidth]{};
#pragma unroll
    for (int j = kWidth - 1; j >= 0; --j) {
      const float2 weight = weights[j];
      column[j] = j == lane() ? weight.x : -weight.y * column[j];
#pragma unroll
      for (int k = 0; k < j; ++k) column[k] += with_v[j][k] * column[j];
    }
#pragma unroll
    for (int t = 0; t < 4; ++t) {
      Halves p[4];
#pragma unroll
      for (int c = 0; c < 4; ++c) p[c] = split(column[8 * c + 2 * t], column[8 * c + 2 * t + 1]);
      to.words[0][4 * lane() + t] = {p[0].high, p[1].high, p[2].high, p[3].high};
      to.words[1][4 * lane() + t] = {p[0].low, p[1].low, p[2].low, p[3].low};
    }
  }
};

}  // namespace qr
