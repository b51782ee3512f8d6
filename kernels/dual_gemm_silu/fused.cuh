// The products are taken transposed, B·Aᵀ, because only wgmma's first operand can come from
// registers: B1 and B2 are decoded there and never stored. Eight rows of B1 alternate with the same
// eight of B2, which leaves the gate and its factor in one thread.
#pragma once

#include "../common/divisor.cuh"
#include "../common/launch.cuh"
#include "../common/ptx_registers.cuh"
#include "../common/ptx_wgmma.cuh"
#include "../common/tensor_map.cuh"
#include "expander.cuh"
#include "loads.cuh"
#include "results.cuh"

namespace dual_gemm_silu {

// Of 168 registers a thread at launch, when two warpgroups multiply.
constexpr int kLoaderRegisters = 40;
constexpr int kMultiplierRegisters = 232;

// One word of codes from each of a thread's rows is worth two wgmmas a band. While they run, the
// next words are decoded into a second set of registers.
template <class Config>
__device__ __forceinline__ void sum_products(Layout<Config>& shared,
                                             float (&sums)[Config::kBands][kRows / 2], int warp,
                                             int steps) {
  constexpr int kBands = Config::kBands;
  const unsigned lane = threadIdx.x % 32;
  const unsigned quarter = lane % 4;
  const unsigned first_col = 8 * kBands * warp + lane / 4;
  unsigned operands[2][kBands][2][4];
  common::Ring<kStages>::Cursor at;
#pragma unroll 1
  for (int step = 0; step < steps; ++step, at.advance()) {
    const auto& stage = shared.stages[at.slot];
    const std::uint64_t expanded = ptx::swizzled_tile(stage.a);
    shared.b_filled[at.slot].wait(at.lap);
    unsigned scales[kBands][2];
    unsigned codes[kBands][2][4];
#pragma unroll
    for (int word = 0; word < 2 * kParts; ++word) {
      const int part = word / 2;
      auto& operand = operands[word % 2];
#pragma unroll
      for (int band = 0; band < kBands; ++band) {
#pragma unroll
        for (int side = 0; side < 2; ++side) {
          const unsigned col = first_col + 8 * band;
          if (word == 0)
            scales[band][side] = reinterpret_cast<const unsigned*>(stage.sfb[side][col])[quarter];
          if (word % 4 == 0) read_codes(stage.b[side], col, quarter, word / 4, codes[band][side]);
          unsigned pairs[4];
          decode(codes[band][side][word % 4], decode_scale(scales[band][side], part), pairs);
#pragma unroll
          for (int i = 0; i < 4; ++i) operand[band][i / 2][i % 2 * 2 + side] = pairs[i];
        }
        ptx::pin(operand[band][0]);
        ptx::pin(operand[band][1]);
      }
      if (word % 2 == 0) shared.parts.wait_filled({at.slot * kParts + part, at.lap});
      const std::uint64_t a = ptx::tile_after(expanded, part * sizeof stage.a[0] + word % 2 * 64);
      ptx::wgmma_fence();
#pragma unroll
      for (int i = 0; i < 2; ++i) {
#pragma unroll
        for (int band = 0; band < kBands; ++band)
          ptx::wgmma_f16(sums[band], operand[band][i], ptx::tile_after(a, 32 * i));
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();  // frees the other set, and at a part's start, the part before
      if (word % 2 == 0 && (step > 0 || part > 0) && lane == 0)
        shared.parts.emptied[(at.slot * kParts + part - 1U) % (kStages * kParts)].arrive();
    }
  }
  ptx::wgmma_wait<0>();
#pragma unroll
  for (auto& band : sums) ptx::pin(band);
}

struct Plan {
  int m;
  int n;
  int steps;
  common::Divisor down;  // tiles
  common::Divisor across;
};

// Blocks that read the same columns of B are neighbours in the grid, and so run together.
template <class Config>
__global__ __launch_bounds__(Layout<Config>::kThreads,
                             1) void multiply(const Plan plan, podium::f16* c,
                                              const __grid_constant__ Maps maps) {
  using L = Layout<Config>;
  L& shared = ptx::dynamic_shared<L>();
  const int warp = common::warp_index();
  const int rank = static_cast<int>(blockIdx.x % Config::kSplit);
  unsigned tile_row = blockIdx.x / Config::kSplit;
  unsigned tile_col = plan.down.divide(tile_row);
  const int batch = static_cast<int>(plan.across.divide(tile_col));
  const int first_col = static_cast<int>(tile_col) * L::kCols;
  const int first_step = rank * plan.steps / Config::kSplit;
  const Place place{batch * plan.m + static_cast<int>(tile_row) * kRows, batch * plan.n + first_col,
                    first_step, (rank + 1) * plan.steps / Config::kSplit - first_step};

  if (threadIdx.x == 32 * L::kWarps) {
    ptx::prefetch_map(maps.a);
    for (const auto& map : maps.b) ptx::prefetch_map(map);
    for (const auto& map : maps.sfb) ptx::prefetch_map(map);
  } else if (threadIdx.x == 0) {
    for (auto& barrier : shared.b_filled) barrier.init(1);
    shared.parts.init(1, L::kWarps);
    if constexpr (Config::kSplit > 1) {
      shared.inbox_filled.init(1);
      shared.inbox_filled.arrive_expecting(sizeof shared.ending.inbox);
    }
    ptx::fence_mbarrier_init();
  }
  __syncthreads();

  if (warp < L::kWarps) {
    if constexpr (Config::kGroups == 2) ptx::grow_registers_to<kMultiplierRegisters>();
    float sums[Config::kBands][kRows / 2]{};
    sum_products(shared, sums, warp, place.steps);
    // The ending overwrites stages, which other warps may still be reading.
    if constexpr (Config::kSplit > 1) {
      ptx::cluster_sync_relaxed();
      trade_halves(shared, sums, rank);
    } else {
      ptx::barrier_wait<1>(32 * L::kWarps);
    }
    const std::int64_t row = place.a_row + rank * L::kOwnedRows;
    write_tile(shared, sums, warp, c + (row * plan.n + first_col), plan.n);
  } else {
    if constexpr (Config::kGroups == 2) ptx::shrink_registers_to<kLoaderRegisters>();
    if (threadIdx.x == 32 * L::kWarps) load_operands(shared, maps, place);
    if constexpr (Config::kSplit > 1) ptx::cluster_sync_relaxed();
  }
}

// Tiles have no ragged edge, so n must be a multiple of their width.
template <class Config>
std::int64_t blocks_for(const Shape& shape) {
  return shape.l * (shape.m / kRows) * (shape.n / Layout<Config>::kCols) * Config::kSplit;
}

template <class Config>
void launch(const Args& args) {
  using L = Layout<Config>;
  static_assert(sizeof(L) <= common::kMostSharedBytes);
  const auto of_b = [&](const auto* data, unsigned step_bytes) {
    return common::tensor_map(data, args.l * args.n, args.k / kDepth * step_bytes,
                              {L::kCols, step_bytes}, 128);
  };
  const Maps maps{common::tensor_map(static_cast<const podium::f16*>(args.workspace),
                                     args.l * args.m, args.k, {kRows, kPartDepth}, 128),
                  {of_b(args.b1, kCodeBytes), of_b(args.b2, kCodeBytes)},
                  {of_b(args.sfb1, kScaleBytes), of_b(args.sfb2, kScaleBytes)}};
  launch_expander(args);
  const common::Launch launch{.grid = static_cast<unsigned>(blocks_for<Config>(args)),
                              .threads = L::kThreads,
                              .cluster = Config::kSplit,
                              .shared_bytes = sizeof(L),
                              .stream = args.stream,
                              .starts_early = true};
  launch(multiply<Config>,
         Plan{static_cast<int>(args.m), static_cast<int>(args.n), static_cast<int>(args.k / kDepth),
              common::Divisor(args.m / kRows), common::Divisor(args.n / L::kCols)},
         args.c, maps);
}

}  // namespace dual_gemm_silu
