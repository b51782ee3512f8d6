// Two warps fill the ring, running ahead into the next tile while the last is being written: one
// with the operands, and one with their scales.
#pragma once

#include "../common/ptx_async_copy.cuh"
#include "../common/ptx_prefetch.cuh"
#include "../common/ptx_tma.cuh"
#include "layout.cuh"

namespace fp8_groupwise_gemm {

constexpr int kFillers = 1 + 32;  // the thread of load_operands, and each lane of load_scales

// TMA starts only once the barriers exist and its maps have come from memory. Meanwhile the warps
// that multiply ask L2 for the start of b, a line to a thread.
template <class Config>
__device__ __forceinline__ void prefetch_first_steps(const Share<Config>& share,
                                                     const podium::e4m3* b) {
  constexpr int kLines = 128;  // more delay the first step
  constexpr int kSteps = Config::kCols > kLines ? 1 : kLines / Config::kCols;
  static_assert(kLines <= 32 * Layout<Config>::kWarps);
  const Plan& plan = share.plan;
  const Tile tile = share.tile(share.first_tile);
  const int row = static_cast<int>(threadIdx.x / kSteps);
  const int step = share.first_step + static_cast<int>(threadIdx.x % kSteps);
  const std::int64_t b_row = tile.batch * plan.n + tile.first_col + row;
  if (row < Config::kCols && tile.first_col + row < plan.n && step < share.end_step)
    ptx::prefetch_line(b + (b_row * plan.steps + step) * kDepth);
}

// The maps stack the batches, so a tile may run on into the next matrix. What comes of those rows
// and columns is never stored.
template <class Config>
__device__ __forceinline__ void load_operands(Layout<Config>& shared, const Share<Config>& share,
                                              const CUtensorMap& a, const CUtensorMap& b) {
  const Plan& plan = share.plan;
  typename Layout<Config>::Ring::Cursor at;
  for (unsigned index = share.first_tile; index < plan.tiles; index += plan.clusters) {
    const Tile tile = share.tile(index);
    const bool is_piece = share.is_piece(index);
    const int a_row = tile.batch * plan.m + tile.first_row;
    const int b_row = tile.batch * plan.n + tile.first_col;
#pragma unroll 1
    for (int step = share.first_step; step < share.end_step; ++step, at.advance()) {
      auto& stage = shared.stages[at.slot];
      ptx::Mbarrier& filled = shared.ring.filled[at.slot];
      shared.ring.wait_emptied(at);
      filled.arrive_expecting(sizeof stage.a + sizeof stage.b / (is_piece ? 2 : 1));
      if constexpr (Config::kSharers > 1) {
        const int mine = share.rank * (Config::kCols / Config::kSharers);
        if (!is_piece || mine == 0) {
          ptx::multicast_box(stage.b[mine], b, b_row + mine, step * kDepth, filled,
                             (1 << Config::kSharers) - 1);
        }
      } else {
        // The tiles that need this part of b run at the same time.
        ptx::load_box_streaming(stage.b, b, b_row, step * kDepth, filled);
      }
      ptx::load_box(stage.a, a, a_row, step * kDepth, filled);
    }
  }
  if constexpr (Config::kSharers > 1) {  // the block must outlive the others' last arrivals
    for (int slot = 0; slot < Config::kStages; ++slot, at.advance()) shared.ring.wait_emptied(at);
  }
}

// TMA would want each row of scales_a to start at a multiple of 16 bytes, and m may be odd.
template <class Config>
__device__ __forceinline__ void load_scales(Layout<Config>& shared, const Share<Config>& share,
                                            const float* scales_a, const float* scales_b) {
  using L = Layout<Config>;
  const Plan& plan = share.plan;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int blocks_of_b = (plan.n + kColsPerScale - 1) / kColsPerScale;
  typename L::Ring::Cursor at;
  for (unsigned index = share.first_tile; index < plan.tiles; index += plan.clusters) {
    const Tile tile = share.tile(index);
    const int row = tile.first_row + lane;
    const int col = tile.first_col + lane * L::kRunCols;
    const std::int64_t batch = tile.batch;
    const float* of_a = scales_a + ((batch * plan.steps + share.first_step) * plan.m + row);
    const float* of_b = scales_b + (batch * blocks_of_b + col / kColsPerScale) * plan.steps;
#pragma unroll 1
    for (int step = share.first_step; step < share.end_step; ++step, of_a += plan.m, at.advance()) {
      auto& scales = shared.scales[at.slot];
      shared.ring.wait_emptied(at);
#pragma unroll
      for (int i = 0; i < Config::kRows; i += 32) {
        if (row + i < plan.m) ptx::copy_word_async(&scales.a[lane + i], of_a + i);
      }
      if (lane < L::kRuns && col < plan.n) ptx::copy_word_async(&scales.b[lane], of_b + step);
      shared.ring.filled[at.slot].arrive_after_copies();
    }
  }
  ptx::commit_copies();
  ptx::wait_for_copies<0>();
}

}  // namespace fp8_groupwise_gemm
