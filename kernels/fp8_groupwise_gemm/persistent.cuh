// The launch, and the roles of a block's warps. A block stays on its multiprocessor and works
// through tiles.
#pragma once

#include <algorithm>

#include "../common/launch.cuh"
#include "../common/ptx_elect.cuh"
#include "../common/ptx_registers.cuh"
#include "../common/ptx_signal.cuh"
#include "../common/tensor_map.cuh"
#include "loads.cuh"
#include "products.cuh"

namespace fp8_groupwise_gemm {

// Of 168 registers a thread at launch, for the wide tiles.
constexpr int kLoaderRegisters = 40;
constexpr int kMultiplierRegisters = 232;
static_assert(kLoaderRegisters + 2 * kMultiplierRegisters <= 3 * 168);

template <class Config>
__global__ __launch_bounds__(Layout<Config>::kThreads, 1) void multiply(
    const __grid_constant__ Plan plan, const podium::e4m3* plain_b, const float* scales_a,
    const float* scales_b, podium::bf16* plain_c, const __grid_constant__ CUtensorMap a,
    const __grid_constant__ CUtensorMap b, const __grid_constant__ CUtensorMap c) {
  using L = Layout<Config>;
  L& shared = ptx::dynamic_shared<L>();
  const Share<Config> share{plan};
  const int warp = common::warp_index();

  if (warp < L::kWarps) prefetch_first_steps(share, plain_b);
  if (threadIdx.x == 32 * L::kWarps) {
    ptx::prefetch_map(b);
    ptx::prefetch_map(a);
    if constexpr (Config::kStoresByTma) ptx::prefetch_map(c);
  } else if (threadIdx.x == 32 * (L::kWarps + 1)) {
    shared.ring.init(kFillers, L::kWarps * Config::kSharers);
    if constexpr (Config::kSplit > 1) {
      for (auto& barrier : shared.inbox.filled) {
        barrier.init(1);
        barrier.arrive_expecting(sizeof shared.inbox.sums[0]);
      }
    }
    ptx::fence_mbarrier_init();
  }
  // All wait for the barriers to exist, but the loaders do not wait for the prefetches.
  if (warp < L::kWarps) {
    ptx::barrier_wait<1>(L::kThreads);
  } else {
    ptx::barrier_arrive<1>(L::kThreads);
    ptx::barrier_wait<2>(L::kLoaderThreads);
  }
  // Nothing may reach into another block before its barriers exist. The loads of a split do not,
  // so they start without waiting.
  if constexpr (L::kCluster > 1) ptx::cluster_arrive_relaxed();
  if constexpr (Config::kSharers > 1) ptx::cluster_wait();

  if (warp < L::kWarps) {
    if constexpr (L::kIsWide) ptx::grow_registers_to<kMultiplierRegisters>();
    if constexpr (Config::kSplit > 1) ptx::cluster_wait();
    multiply_tiles(shared, share, {c, plain_c, plan.m, plan.n}, warp);
  } else {
    if constexpr (L::kIsWide) ptx::shrink_registers_to<kLoaderRegisters>();
    if (warp == L::kWarps + 1) {
      load_scales(shared, share, scales_a, scales_b);
    } else if (warp == L::kWarps && ptx::elect_one()) {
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
  const bool halves_last_wave =
      Layout<Config>::kSharesRegisters && tiles > room && tiles % room <= room / 2;
  const std::int64_t halved = halves_last_wave ? tiles % room : 0;
  return {.m = static_cast<int>(shape.m),
          .n = static_cast<int>(shape.n),
          .steps = static_cast<int>(shape.k / kDepth),
          .tiles = static_cast<unsigned>(tiles + halved),
          .whole_tiles = static_cast<unsigned>(tiles - halved),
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
  // Short rows are asked for whole in any case.
  const int fetch_bytes = args.k <= 512 ? 128 : Config::kFetchBytes;
  const Plan plan = plan_for<Config>(args);
  const common::Launch launch{plan.clusters * L::kCluster, L::kThreads, L::kCluster, sizeof(L),
                              args.stream};
  launch(multiply<Config>, plan, args.b, args.scales_a, args.scales_b, args.c,
         common::tensor_map(args.a, args.l * args.m, args.k, {Config::kRows, kDepth}, fetch_bytes),
         common::tensor_map(args.b, args.l * args.n, args.k,
                            {Config::kCols / Config::kSharers, kDepth}, fetch_bytes),
         common::batched_tensor_map(args.c, args.l, args.m, args.n, {kWarpRows, L::kBoxCols}));
}

}  // namespace fp8_groupwise_gemm
