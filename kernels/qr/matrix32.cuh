// A 32×32 matrix in shared memory, to be read by rows, by columns, or as a chunk of a strip.
#pragma once

#include "rows.cuh"

namespace qr {

constexpr int kQuad = 4;

struct alignas(16) Quad {
  float at[kQuad];
};

// The padding keeps a warp's accesses in different banks.
struct Matrix32 {
  Quad quads[kWidth][kWidth / kQuad + 1];

  __device__ __forceinline__ float& at(int row, int col) {
    return reinterpret_cast<float*>(quads[row])[col];
  }
  [[nodiscard]] __device__ __forceinline__ float at(int row, int col) const {
    return reinterpret_cast<const float*>(quads[row])[col];
  }

  // A 16×8 tile of sums, numbered as in update.cuh.
  __device__ __forceinline__ void put(unsigned tile, float4 sums) {
    const int row = static_cast<int>(tile / 4 * 16) + lane() / 4;
    const int col = static_cast<int>(tile % 4 * 8) + lane() % 4 * 2;
    reinterpret_cast<float2&>(at(row, col)) = {sums.x, sums.y};
    reinterpret_cast<float2&>(at(row + 8, col)) = {sums.z, sums.w};
  }

  template <int kChunks>
  __device__ __forceinline__ void copy_from(const Rows<kChunks>& rows) {
#pragma unroll
    for (int i = 0; i < 32; ++i)
      at(rows.row(i / 4), i % 4 * 8 + lane() / 4) = rows.at[i % 4][i / 4];
  }

  template <int kChunks>
  __device__ __forceinline__ void copy_to(Rows<kChunks>& rows) const {
#pragma unroll
    for (int i = 0; i < 32; ++i)
      rows.at[i % 4][i / 4] = at(rows.row(i / 4), i % 4 * 8 + lane() / 4);
  }
};

}  // namespace qr
