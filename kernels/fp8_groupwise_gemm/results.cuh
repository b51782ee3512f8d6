// A warp finishes its own 16 rows and waits for no other warp of its block, so one warpgroup can
// multiply while the other writes.
#pragma once

#include <cuda_bf16.h>

#include "../common/ptx_stmatrix.cuh"
#include "../common/ptx_store.cuh"
#include "../common/ptx_tma.cuh"
#include "../common/swizzle.cuh"
#include "layout.cuh"

namespace fp8_groupwise_gemm {

// Where a cluster divides k, brings a warp's sums to the block that owns them: true in that block.
// The inbox is used once, so such a cluster takes one tile.
template <class Config>
__device__ __forceinline__ bool gather_sums(Layout<Config>& shared, Sums<Config>& sums, int warp,
                                            int rank) {
  const unsigned lane = threadIdx.x % 32;
  const int owner = warp % Config::kSplit;
  auto& partials = shared.inbox.sums[warp / Config::kSplit];
  ptx::Mbarrier& filled = shared.inbox.filled[warp / Config::kSplit];
  if (rank != owner) {
    auto& partial = partials[rank < owner ? rank : rank - 1];
#pragma unroll
    for (int j = 0; j < Config::kCols / 8; ++j) {
      ptx::send_to_peer({sums[4 * j], sums[4 * j + 1], sums[4 * j + 2], sums[4 * j + 3]},
                        &partial[j][lane], filled, owner);
    }
    return false;
  }
  filled.wait(0);  // which also keeps the block alive for as long as others write to it
#pragma unroll
  for (const auto& partial : partials) {
#pragma unroll
    for (int j = 0; j < Config::kCols / 8; ++j) {
      const float4 more = partial[j][lane];
      sums[4 * j] += more.x;
      sums[4 * j + 1] += more.y;
      sums[4 * j + 2] += more.z;
      sums[4 * j + 3] += more.w;
    }
  }
  return true;
}

// Where a box in shared memory keeps 8 columns of a row.
template <class Config>
__device__ __forceinline__ unsigned byte_of_chunk(unsigned row, unsigned chunk) {
  return Layout<Config>::kBoxCols == 64 ? ptx::swizzled_chunk(row, chunk) : 16 * chunk;
}

// What lies outside c is dropped.
template <class Config, int kBytes>
__device__ __forceinline__ void store_by_lanes(const char (&box)[kWarpRows][kBytes],
                                               const Output& c, Tile at) {
  constexpr int kChunks = kBytes / 16;
  podium::bf16* first = c.data + (std::int64_t{at.batch} * c.m + at.first_row) * c.n + at.first_col;
#pragma unroll
  for (int i = 0; i < kWarpRows * kChunks; i += 32) {
    const int row = static_cast<int>((i + threadIdx.x % 32) / kChunks);
    const int chunk = static_cast<int>((i + threadIdx.x % 32) % kChunks);
    const uint4 values =
        *reinterpret_cast<const uint4*>(&box[row][byte_of_chunk<Config>(row, chunk)]);
    if (at.first_row + row < c.m && at.first_col + 8 * chunk < c.n)
      ptx::store(reinterpret_cast<uint4*>(first + std::int64_t{row} * c.n) + chunk, values);
  }
}

// Writes the columns from `first_col` of the tile on to c, and leaves zeros in their sums.
template <class Config>
__device__ __forceinline__ void move_out(Layout<Config>& shared, Sums<Config>& sums, int first_col,
                                         int warp, const Output& c, Tile tile) {
  using L = Layout<Config>;
  const unsigned lane = threadIdx.x % 32;
  auto& boxes = shared.results[warp / Config::kSplit];
  if (Config::kStoresByTma && lane == 0) ptx::wait_for_stores_to_read();  // of the boxes before
  __syncwarp();
#pragma unroll
  for (int col = 0; col < L::kStoredCols; col += 16) {
    unsigned pairs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float* pair = &sums[(first_col + col) / 2 + 2 * i];
      pairs[i] = common::same_bits<unsigned>(__floats2bfloat162_rn(pair[0], pair[1]));
      pair[0] = pair[1] = 0;
    }
    const unsigned row = lane % 16;
    const unsigned byte = byte_of_chunk<Config>(row, col % L::kBoxCols / 8 + lane / 16);
    ptx::store_matrices(&boxes[col / L::kBoxCols][row][byte], pairs);
  }
  if constexpr (Config::kStoresByTma) ptx::fence_async_proxy();
  __syncwarp();
  if (Config::kStoresByTma && lane != 0) return;
#pragma unroll
  for (int box = 0; box < L::kBoxes; ++box) {
    const Tile at{tile.batch, tile.first_row + warp * kWarpRows,
                  tile.first_col + first_col + box * L::kBoxCols};
    if constexpr (Config::kStoresByTma) {
      ptx::store_box(boxes[box], c.map, at.batch, at.first_row, at.first_col);
    } else {
      store_by_lanes<Config>(boxes[box], c, at);
    }
  }
  if constexpr (Config::kStoresByTma) ptx::commit_stores();
}

}  // namespace fp8_groupwise_gemm
