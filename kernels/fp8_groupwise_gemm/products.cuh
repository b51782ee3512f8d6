// Each warpgroup works through its 64 rows of every tile. While it scales a product, the tensor
// cores serve the other warpgroup, or its own next product.
#pragma once

#include "results.cuh"
#include "step.cuh"

namespace fp8_groupwise_gemm {

// Each product starts before the one before it is scaled. None is left running at the end, since
// ptxas would then make every wgmma of the calling loop wait for the last.
template <int kSteps, int kPhase, class Config>
__device__ __forceinline__ void take_steps(Layout<Config>& shared, Operands first,
                                           typename Layout<Config>::Ring::Cursor& at,
                                           Sums<Config>& sums, int warp) {
  constexpr int kPieces = Layout<Config>::kPieces;
  constexpr int kProducts = kSteps * kPieces;
  Product<Config> products[2];
  int slots[kSteps];
  StepScales<Config> scales;
  const auto start = [&](int i) {
    if (i % kPieces == 0) {
      slots[i / kPieces] = at.slot;
      shared.ring.wait_filled(at);
      at.advance();
    }
    start_product<Config>(products[i % 2], in_slot<Config>(first, slots[i / kPieces]), i % kPieces);
  };
  start(0);
#pragma unroll
  for (int i = 0; i < kProducts; ++i) {
    if (i + 1 < kProducts) start(i + 1);
    if (i % kPieces == 0) scales.read(shared, slots[i / kPieces], warp);
    if (i + 1 < kProducts) {
      ptx::wgmma_wait<1>();
    } else {
      ptx::wgmma_wait<0>();
    }
    if (i % kPieces == kPieces - 1) release(shared, slots[i / kPieces]);
    scales.template add<kPhase>(products[i % 2], i % kPieces, sums);
  }
}

// `phase` is at most kPhase.
template <int kPhase, class Config>
__device__ __forceinline__ void sum_tile(Layout<Config>& shared, Operands first,
                                         typename Layout<Config>::Ring::Cursor& at,
                                         Sums<Config>& sums, int warp, int steps, unsigned phase) {
  if constexpr (kPhase > 0) {
    if (phase < kPhase) return sum_tile<kPhase - 1>(shared, first, at, sums, warp, steps, phase);
  }
#pragma unroll 1
  for (; steps >= Config::kAtOnce; steps -= Config::kAtOnce)
    take_steps<Config::kAtOnce, kPhase>(shared, first, at, sums, warp);
  if constexpr (Config::kAtOnce > 1) {
#pragma unroll 1
    for (; steps > 0; --steps) take_steps<1, kPhase>(shared, first, at, sums, warp);
  }
}

template <class Config>
__device__ __forceinline__ void multiply_whole_tiles(Layout<Config>& shared,
                                                     const Share<Config>& share, Operands first,
                                                     const Output& c, int warp) {
  using L = Layout<Config>;
  const Plan& plan = share.plan;
  typename L::Ring::Cursor at;
  for (unsigned index = share.first_tile; index < plan.tiles; index += plan.clusters) {
    const Tile tile = share.tile(index);
    Sums<Config> sums{};
    const unsigned phase = unsigned(tile.first_col) / L::kRunCols % L::kPhases;
    sum_tile<L::kPhases - 1>(shared, first, at, sums, warp, share.end_step - share.first_step,
                             phase);
    if constexpr (Config::kSplit > 1) {
      if (!gather_sums(shared, sums, warp, share.rank)) return;
    }
    move_out(shared, sums, 0, warp, c, tile);
  }
}

// With one product at a time, whatever lies between a product's end and the next one's start is
// paid in full. So the wait for the next stage and the reading of its scales go beside a product,
// and so does the writing of a finished piece: the left one beside the right one's last step, and
// the right one beside the next tile's first.
template <class Config>
__device__ __forceinline__ void multiply_in_turns(Layout<Config>& shared,
                                                  const Share<Config>& share, Operands first,
                                                  const Output& c, int warp) {
  constexpr int kRight = Layout<Config>::kPieceCols;
  const Plan& plan = share.plan;
  typename Layout<Config>::Ring::Cursor at;
  Sums<Config> sums{};
  Product<Config> product;
  Operands stage = first;
  StepScales<Config> next;
  Tile tile{};
  shared.ring.wait_filled(at);
  next.read(shared, at.slot, warp);
  unsigned index = share.first_tile;
  for (; index < plan.whole_tiles; index += plan.clusters) {
#pragma unroll 1
    for (int steps_left = plan.steps; steps_left > 0; --steps_left) {
      const int slot = at.slot;
      const StepScales<Config> scales = next;
      start_product<Config>(product, stage, 0);
      if (steps_left == plan.steps) {
        if (index != share.first_tile) move_out(shared, sums, kRight, warp, c, tile);
        tile = share.tile(index);
      }
      ptx::wgmma_wait<0>();
      scales.add(product, 0, sums);

      start_product<Config>(product, stage, 1);
      at.advance();
      stage = in_slot<Config>(first, at.slot);
      if (steps_left == 1) move_out(shared, sums, 0, warp, c, tile);
      if (steps_left > 1 || index + plan.clusters < plan.whole_tiles) {
        shared.ring.wait_filled(at);
        next.read(shared, at.slot, warp);
      }
      ptx::wgmma_wait<0>();
      release(shared, slot);
      scales.add(product, 1, sums);
    }
  }
  move_out(shared, sums, kRight, warp, c, tile);
  if (index >= plan.tiles) return;
#pragma unroll 1
  for (int step = 0; step < plan.steps; ++step, at.advance()) {
    shared.ring.wait_filled(at);
    start_product<Config>(product, in_slot<Config>(first, at.slot), 0);
    next.read(shared, at.slot, warp);
    ptx::wgmma_wait<0>();
    release(shared, at.slot);
    next.add(product, 0, sums);
  }
  move_out(shared, sums, 0, warp, c, share.tile(index));
}

template <class Config>
__device__ __forceinline__ void multiply_tiles(Layout<Config>& shared, const Share<Config>& share,
                                               const Output& c, int warp) {
  const Operands first{ptx::swizzled_tile(shared.stages[0].a[warp / 4 * 64]),
                       ptx::swizzled_tile(shared.stages[0].b)};
  if constexpr (Layout<Config>::kSharesRegisters) {
    multiply_in_turns(shared, share, first, c, warp);
  } else {
    multiply_whole_tiles(shared, share, first, c, warp);
  }
  // Shared memory ends with the block.
  if (Config::kStoresByTma && threadIdx.x % 32 == 0) ptx::wait_for_stores_to_read();
}

}  // namespace fp8_groupwise_gemm
