// Each warpgroup takes 64 rows: it has the tensor cores form a 128-deep product from zero, then
// adds it, times its two scales, to sums in fp32. While one warpgroup scales, the tensor cores
// serve the other, or its own next step.
#pragma once

#include "../common/ptx_wgmma.cuh"
#include "../common/swizzle.cuh"
#include "results.cuh"

namespace fp8_groupwise_gemm {

struct Operands {
  std::uint64_t a;
  std::uint64_t b;
};

// One piece of one step, from the start of its product to its addition.
template <class Config>
struct Product {
  using L = Layout<Config>;
  static constexpr int kRuns = L::kRuns / L::kPieces;

  float values[L::kPieceCols / 2];
  float row_scales[2];
  float run_scales[kRuns];
  int slot;

  // `first` names the warpgroup's rows in the first stage.
  __device__ __forceinline__ void start(L& shared, Operands first, L::Ring::Cursor at, int warp,
                                        int piece) {
    slot = at.slot;
    const std::uint64_t a = ptx::tile_after(first.a, slot * sizeof(typename L::Stage));
    const std::uint64_t b =
        ptx::tile_after(first.b, slot * sizeof(typename L::Stage) + piece * L::kPieceCols * kDepth);
    if (piece == 0) shared.ring.wait_filled(at);
    ptx::pin(values);
    ptx::wgmma_fence();
    ptx::wgmma_e4m3<false>(values, a, b);
#pragma unroll
    for (unsigned depth = 32; depth < kDepth; depth += 32)
      ptx::wgmma_e4m3<true>(values, ptx::tile_after(a, depth), ptx::tile_after(b, depth));
    ptx::wgmma_commit();
    __syncwarp();  // or ptxas reads the scales between two wgmmas, and stalls the second
    const auto& scales = shared.scales[slot];
    if (piece == 0) {
      const unsigned row = warp * kWarpRows + threadIdx.x % 32 / 4;
      row_scales[0] = scales.a[row];
      row_scales[1] = scales.a[row + 8];
    }
#pragma unroll
    for (int run = 0; run < kRuns; ++run) run_scales[run] = scales.b[piece * kRuns + run];
  }

  template <int kPhase = 0>
  __device__ __forceinline__ void add_to(Sums<Config>& sums, int piece) {
    ptx::pin(values);
#pragma unroll
    for (int i = 0; i < L::kPieceCols / 2; ++i) {
      const int run = 2 * i / L::kRunCols;
      const int first_alike = run - (kPhase + run) % L::kPhases;
      const float scale = row_scales[i / 2 % 2] * run_scales[first_alike > 0 ? first_alike : 0];
      sums[piece * L::kPieceCols / 2 + i] += scale * values[i];
    }
  }
};

// Hands a slot back to all who fill it.
template <class Config>
__device__ __forceinline__ void release(Layout<Config>& shared, int slot) {
  const unsigned lane = threadIdx.x % 32;
  __syncwarp();  // every lane has read its scales
  if constexpr (Config::kSharers == 1) {
    if (lane == 0) shared.ring.emptied[slot].arrive();
  } else {
    if (lane < Config::kSharers) shared.ring.emptied[slot].arrive_at(lane);
  }
}

// Adds the first kCount of these products, oldest first, each as soon as it is complete.
template <int kCount, int kPhase, class Config>
__device__ __forceinline__ void finish(Layout<Config>& shared, Product<Config>* products,
                                       Sums<Config>& sums) {
  ptx::wgmma_wait<kCount - 1>();
  release(shared, products->slot);
  products->template add_to<kPhase>(sums, 0);
  if constexpr (kCount > 1) finish<kCount - 1, kPhase>(shared, products + 1, sums);
}

template <int kCount, int kPhase, class Config>
__device__ __forceinline__ void take_steps(Layout<Config>& shared, Operands first,
                                           typename Layout<Config>::Ring::Cursor& at,
                                           Sums<Config>& sums, int warp) {
  Product<Config> products[kCount];
#pragma unroll
  for (auto& product : products) {
    product.start(shared, first, at, warp, 0);
    at.advance();
  }
  finish<kCount, kPhase>(shared, products, sums);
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
                                                     const CUtensorMap& c, int warp) {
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

// A finished piece is written while the tensor cores work on the next: the left one beside the
// right one's last step, and the right one beside the next tile's first.
template <class Config>
__device__ __forceinline__ void multiply_in_pieces(Layout<Config>& shared,
                                                   const Share<Config>& share, Operands first,
                                                   const CUtensorMap& c, int warp) {
  const Plan& plan = share.plan;
  typename Layout<Config>::Ring::Cursor at;
  Sums<Config> sums{};
  Product<Config> product;
  Tile tile{};
  for (unsigned index = share.first_tile; index < plan.tiles; index += plan.clusters) {
#pragma unroll 1
    for (int step = 0; step < plan.steps; ++step, at.advance()) {
      product.start(shared, first, at, warp, 0);
      if (step == 0) {
        if (index != share.first_tile) move_out(shared, sums, 1, warp, c, tile);
        tile = share.tile(index);
      }
      ptx::wgmma_wait<0>();
      product.add_to(sums, 0);

      product.start(shared, first, at, warp, 1);
      if (step == plan.steps - 1) move_out(shared, sums, 0, warp, c, tile);
      ptx::wgmma_wait<0>();
      release(shared, product.slot);
      product.add_to(sums, 1);
    }
  }
  move_out(shared, sums, 1, warp, c, tile);
}

template <class Config>
__device__ __forceinline__ void multiply_tiles(Layout<Config>& shared, const Share<Config>& share,
                                               const CUtensorMap& c, int warp) {
  const Operands first{ptx::swizzled_tile(shared.stages[0].a[warp / 4 * 64]),
                       ptx::swizzled_tile(shared.stages[0].b)};
  if constexpr (Layout<Config>::kPieces == 1) {
    multiply_whole_tiles(shared, share, first, c, warp);
  } else {
    multiply_in_pieces(shared, share, first, c, warp);
  }
  if (threadIdx.x % 32 == 0) ptx::wait_for_stores_to_read();  // shared memory ends with the block
}

}  // namespace fp8_groupwise_gemm
