// A block stays on its multiprocessor and works through tiles. Each warpgroup takes 64 rows: it has
// the tensor cores form a 128-deep product from zero, then adds it, times its two scales, to sums
// in fp32. While one warpgroup scales, the tensor cores serve the other, or its own next step.
#pragma once

#include <algorithm>

#include "../common/launch.cuh"
#include "../common/ptx_registers.cuh"
#include "../common/ptx_wgmma.cuh"
#include "../common/swizzle.cuh"
#include "../common/tensor_map.cuh"
#include "loads.cuh"
#include "results.cuh"

namespace fp8_groupwise_gemm {

// Of 168 registers a thread at launch, when there are three warpgroups.
constexpr int kLoaderRegisters = 40;
constexpr int kMultiplierRegisters = 232;
static_assert(kLoaderRegisters + 2 * kMultiplierRegisters <= 3 * 168);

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

  __device__ __forceinline__ void add_to(float (&sums)[Config::kCols / 2], int piece) {
    ptx::pin(values);
#pragma unroll
    for (int i = 0; i < L::kPieceCols / 2; ++i) {
      const float scale = row_scales[i / 2 % 2] * run_scales[2 * i / L::kRunCols];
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
template <int kCount, class Config>
__device__ __forceinline__ void finish(Layout<Config>& shared, Product<Config>* products,
                                       float (&sums)[Config::kCols / 2], int piece) {
  ptx::wgmma_wait<kCount - 1>();
  if (piece == Layout<Config>::kPieces - 1) release(shared, products->slot);
  products->add_to(sums, piece);
  if constexpr (kCount > 1) finish<kCount - 1>(shared, products + 1, sums, piece);
}

template <int kCount, class Config>
__device__ __forceinline__ void take_steps(Layout<Config>& shared, Operands first,
                                           typename Layout<Config>::Ring::Cursor& at,
                                           float (&sums)[Config::kCols / 2], int warp) {
  Product<Config> products[kCount];
#pragma unroll
  for (int piece = 0; piece < Layout<Config>::kPieces; ++piece) {
#pragma unroll
    for (auto& product : products) {
      product.start(shared, first, at, warp, piece);
      if (piece == Layout<Config>::kPieces - 1) at.advance();
    }
    finish<kCount>(shared, products, sums, piece);
  }
}

template <class Config>
__device__ __forceinline__ void multiply_tiles(Layout<Config>& shared, const Share<Config>& share,
                                               const CUtensorMap& c, int warp) {
  const Plan& plan = share.plan;
  const Operands first{ptx::swizzled_tile(shared.stages[0].a[warp / 4 * 64]),
                       ptx::swizzled_tile(shared.stages[0].b)};
  typename Layout<Config>::Ring::Cursor at;
  for (unsigned index = share.first_tile; index < plan.tiles; index += plan.clusters) {
    const Tile tile = share.tile(index);
    float sums[Config::kCols / 2]{};
    int left = share.end_step - share.first_step;
#pragma unroll 1
    for (; left >= Config::kAtOnce; left -= Config::kAtOnce)
      take_steps<Config::kAtOnce>(shared, first, at, sums, warp);
    if constexpr (Config::kAtOnce > 1) {
#pragma unroll 1
      for (; left > 0; --left) take_steps<1>(shared, first, at, sums, warp);
    }
    if constexpr (Config::kSplit > 1) {
      if (!gather_sums(shared, sums, warp, share.rank)) return;
    }
    store_sums(shared, sums, warp, c, plan, tile);
  }
  if (threadIdx.x % 32 == 0) ptx::wait_for_stores_to_read();  // shared memory ends with the block
}

template <class Config>
__global__ __launch_bounds__(Layout<Config>::kThreads,
                             1) void multiply(const __grid_constant__ CUtensorMap a,
                                              const __grid_constant__ CUtensorMap b,
                                              const __grid_constant__ CUtensorMap c,
                                              const float* scales_a, const float* scales_b,
                                              const __grid_constant__ Plan plan) {
  using L = Layout<Config>;
  L& shared = ptx::dynamic_shared<L>();
  const Share<Config> share{plan};
  const int warp = common::warp_index();

  if (threadIdx.x == 32 * L::kWarps) {
    ptx::prefetch_map(b);
    ptx::prefetch_map(a);
    ptx::prefetch_map(c);
  } else if (threadIdx.x == 0) {
    shared.ring.init(kFillers, L::kWarps * Config::kSharers);
    if constexpr (Config::kSplit > 1) {
      for (auto& barrier : shared.inbox.filled) {
        barrier.init(1);
        barrier.arrive_expecting(sizeof shared.inbox.sums[0]);
      }
    }
    ptx::fence_mbarrier_init();
  }
  __syncthreads();
  // Nothing may reach into another block before its barriers exist. The loads of a split do not,
  // so they start without waiting.
  if constexpr (L::kCluster > 1) ptx::cluster_arrive_relaxed();
  if constexpr (Config::kSharers > 1) ptx::cluster_wait();

  if (warp < L::kWarps) {
    if constexpr (L::kWarps > 4) ptx::grow_registers_to<kMultiplierRegisters>();
    if constexpr (Config::kSplit > 1) ptx::cluster_wait();
    multiply_tiles(shared, share, c, warp);
  } else {
    if constexpr (L::kWarps > 4) ptx::shrink_registers_to<kLoaderRegisters>();
    if (warp == L::kWarps + 1) {
      load_scales(shared, share, scales_a, scales_b);
    } else if (threadIdx.x == 32 * L::kWarps) {
      load_operands(shared, share, a, b);
    }
    if constexpr (Config::kSplit > 1) ptx::cluster_wait();
  }
}

template <class Config>
Plan plan_for(const Shape& shape) {
  // A band of a stays in L2 while b passes it.
  constexpr std::int64_t kBandBytes = 16 << 20;
  constexpr std::int64_t kLeastBand = 8;
  constexpr int kRows = Config::kRows * Config::kSharers;
  const std::int64_t down = common::ceil_div(shape.m, kRows);
  const std::int64_t across = common::ceil_div(shape.n, Config::kCols);
  const std::int64_t height = std::clamp(kBandBytes / (kRows * shape.k) / kLeastBand * kLeastBand,
                                         std::min(kLeastBand, down), down);
  const std::int64_t tiles = shape.l * down * across;
  const std::int64_t room = common::multiprocessors() / Config::kSharers;
  return {.m = static_cast<int>(shape.m),
          .n = static_cast<int>(shape.n),
          .steps = static_cast<int>(shape.k / kDepth),
          .tiles = static_cast<unsigned>(tiles),
          .clusters = static_cast<unsigned>(Config::kSplit > 1 ? tiles : std::min(tiles, room)),
          .per_matrix = common::Divisor(down * across),
          .per_band = common::Divisor(height * across),
          .last_band = static_cast<unsigned>((down - 1) / height),
          .height = common::Divisor(height),
          .last_height = common::Divisor((down - 1) % height + 1)};
}

template <class Config>
void launch(const Args& args) {
  using L = Layout<Config>;
  static_assert(sizeof(L) <= common::kMostSharedBytes);
  const Plan plan = plan_for<Config>(args);
  const common::Launch launch{plan.clusters * L::kCluster, L::kThreads, L::kCluster, sizeof(L),
                              args.stream};
  launch(multiply<Config>,
         common::tensor_map(args.a, args.l * args.m, args.k, {Config::kRows, kDepth},
                            Config::kFetchBytes),
         common::tensor_map(args.b, args.l * args.n, args.k,
                            {Config::kCols / Config::kSharers, kDepth}, Config::kFetchBytes),
         common::batched_tensor_map(args.c, args.l, args.m, args.n, {kWarpRows, L::kBoxCols}),
         args.scales_a, args.scales_b, plan);
}

}  // namespace fp8_groupwise_gemm
