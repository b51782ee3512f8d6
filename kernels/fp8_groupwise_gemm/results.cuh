// A warp finishes its own 16 rows and waits for no other warp of its block, so one warpgroup can
// multiply while the other writes.
#pragma once

#include <cuda_bf16.h>

#include "../common/ptx_stmatrix.cuh"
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
  auto& letters = shared.inbox.sums[warp / Config::kSplit];
  ptx::Mbarrier& filled = shared.inbox.filled[warp / Config::kSplit];
  if (rank != owner) {
    auto& letter = letters[rank < owner ? rank : rank - 1];
#pragma unroll
    for (int j = 0; j < Config::kCols / 8; ++j) {
      ptx::send_to_peer({sums[4 * j], sums[4 * j + 1], sums[4 * j + 2], sums[4 * j + 3]},
                        &letter[j][lane], filled, owner);
    }
    return false;
  }
  filled.wait(0);  // which also keeps the block alive for as long as others write to it
#pragma unroll
  for (const auto& letter : letters) {
#pragma unroll
    for (int j = 0; j < Config::kCols / 8; ++j) {
      const float4 more = letter[j][lane];
      sums[4 * j] += more.x;
      sums[4 * j + 1] += more.y;
      sums[4 * j + 2] += more.z;
      sums[4 * j + 3] += more.w;
    }
  }
  return true;
}

// Writes one piece to c, and leaves zeros in its sums.
template <class Config>
__device__ __forceinline__ void move_out(Layout<Config>& shared, Sums<Config>& sums, int piece,
                                         int warp, const CUtensorMap& c, Tile tile) {
  using L = Layout<Config>;
  const unsigned lane = threadIdx.x % 32;
  auto& boxes = shared.results[warp / Config::kSplit];
  if (lane == 0) ptx::wait_for_stores_to_read();  // of the piece before
  __syncwarp();
#pragma unroll
  for (int col = 0; col < L::kPieceCols; col += 16) {
    unsigned pairs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float* pair = &sums[(piece * L::kPieceCols + col) / 2 + 2 * i];
      pairs[i] = common::same_bits<unsigned>(__floats2bfloat162_rn(pair[0], pair[1]));
      pair[0] = pair[1] = 0;
    }
    const unsigned row = lane % 16;
    const unsigned chunk = col % L::kBoxCols / 8 + lane / 16;
    const unsigned byte = L::kBoxCols == 64 ? ptx::swizzled_chunk(row, chunk) : 16 * chunk;
    ptx::store_matrices(&boxes[col / L::kBoxCols][row][byte], pairs);
  }
  ptx::fence_async_proxy();
  __syncwarp();
  if (lane == 0) {
#pragma unroll
    for (int box = 0; box < L::kBoxes; ++box) {
      ptx::store_box(boxes[box], c, tile.batch, tile.first_row + warp * kWarpRows,
                     tile.first_col + (piece * L::kBoxes + box) * L::kBoxCols);
    }
    ptx::commit_stores();
  }
}

}  // namespace fp8_groupwise_gemm
