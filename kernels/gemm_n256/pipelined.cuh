// Hundreds of rows and up. One warp feeds a ring of shared-memory stages by TMA, and two
// warpgroups multiply from it.
//
// The product is taken transposed, b·aᵀ: wgmma's second side comes in fine steps, so a tile's
// height can be chosen to give every multiprocessor one tile. For large m two blocks, of 128
// columns each, share each load of a: the tall tile keeps shared-memory traffic below the tensor
// cores' time. For middling m a cluster divides k instead.
#pragma once

#include <cuda_fp16.h>

#include "../common/launch.cuh"
#include "../common/ptx_tma.cuh"
#include "../common/ptx_wgmma.cuh"
#include "../common/swizzle.cuh"
#include "../common/tensor_map.cuh"
#include "shape.cuh"

namespace gemm_n256::pipelined {

constexpr int kDepth = 64;  // of a stage: one 128-byte swizzled row
constexpr int kConsumers = 2;
constexpr int kThreads = 128 * kConsumers + 32;
constexpr int kSwizzleBytes = 1024;

// A Config names a tile's kRows and kCols (128 or 256), kStages, kFetchBytes for the tensor maps,
// and a cluster's size: as kSharers, which share a, or as kSplit, which divide k.
template <class Config>
struct Layout {
  static constexpr int kCluster = Config::kSharers * Config::kSplit;
  static constexpr int kSteps = kK / kDepth / Config::kSplit;
  static constexpr int kBands =
      Config::kCols / 64 / kConsumers;  // wgmmas across a warpgroup's columns
  static_assert(kSteps * kDepth * Config::kSplit == kK &&
                (Config::kSharers == 1 || Config::kSplit == 1));

  struct Stage {
    __half b[Config::kCols][kDepth];
    __half a[Config::kRows][kDepth];
  };
  static_assert(sizeof(Stage) % kSwizzleBytes == 0);

  union {
    Stage stages[Config::kStages];
    float tile[Config::kRows]
              [Config::kCols + 4];  // the padding spreads a warp's stores over all banks
  };
  ptx::Mbarrier filled[Config::kStages];
  ptx::Mbarrier emptied[Config::kStages];
};

struct Place {
  int rank;  // in the cluster
  int first_row;
  int first_col;
  int first_step;
};

template <class Config>
__device__ __forceinline__ void produce(Layout<Config>& shared, const CUtensorMap& a,
                                        const CUtensorMap& b, const Place& place) {
  for (int step = 0; step < Layout<Config>::kSteps; ++step) {
    const int slot = step % Config::kStages;
    const int depth = (place.first_step + step) * kDepth;
    auto& stage = shared.stages[slot];
    shared.emptied[slot].wait((step / Config::kStages + 1) % 2);
    shared.filled[slot].arrive_expecting(sizeof stage);
    if constexpr (Config::kSharers == 1) {
      ptx::load_box(stage.a, a, place.first_row, depth, shared.filled[slot]);
    } else {
      const int mine = place.rank * (Config::kRows / Config::kSharers);
      ptx::multicast_box(stage.a[mine], a, place.first_row + mine, depth, shared.filled[slot],
                         (1 << Config::kSharers) - 1);
    }
    ptx::load_box(stage.b, b, place.first_col, depth, shared.filled[slot]);
  }
}

template <class Config>
__device__ __forceinline__ void consume(Layout<Config>& shared,
                                        float (&sums)[Layout<Config>::kBands][Config::kRows / 2],
                                        const Place& place) {
  using L = Layout<Config>;
  const unsigned group = threadIdx.x / 128;
  const unsigned member = threadIdx.x % 128;
  for (int step = 0; step < L::kSteps; ++step) {
    const int slot = step % Config::kStages;
    shared.filled[slot].wait(step / Config::kStages % 2);
    const std::uint64_t a = ptx::swizzled_tile(shared.stages[slot].a);
    ptx::wgmma_fence();
#pragma unroll
    for (std::uint64_t part = 0; part < kDepth / 16; ++part) {
#pragma unroll
      for (int band = 0; band < L::kBands; ++band) {
        ptx::wgmma_f16(
            sums[band],
            ptx::swizzled_tile(shared.stages[slot].b[64 * (group * L::kBands + band)]) + 2 * part,
            a + 2 * part);
      }
    }
    ptx::wgmma_commit();
    // This step's products run on while the last step's stage goes back to all who fill it.
    ptx::wgmma_wait<1>();
    if (step > 0 && member < Config::kSharers) {
      shared.emptied[(step - 1) % Config::kStages].arrive_at(Config::kSharers == 1 ? place.rank
                                                                                   : member);
    }
  }
  ptx::wgmma_wait<0>();
#pragma unroll
  for (auto& band : sums) ptx::pin(band);
}

// Each block of a split adds up, and writes, its own share of the tile.
template <class Config>
__device__ __forceinline__ void write_tile(Layout<Config>& shared, podium::f16* c, int m,
                                           const Place& place) {
  constexpr int kQuadsPerRow = Config::kCols / 4;
  const int quads = min(Config::kRows, m - place.first_row) * kQuadsPerRow;
  const int first =
      (Config::kSplit == 1 ? 0 : place.rank * kThreads) + static_cast<int>(threadIdx.x);
#pragma unroll 2
  for (int quad = first; quad < quads; quad += Config::kSplit * kThreads) {
    const int row = quad / kQuadsPerRow;
    const int col = quad % kQuadsPerRow * 4;
    float4 sum{};
    if constexpr (Config::kSplit == 1) {
      sum = *reinterpret_cast<const float4*>(&shared.tile[row][col]);
    } else {
#pragma unroll
      for (int rank = 0; rank < Config::kSplit; ++rank)
        add(sum, ptx::load_from_peer(&shared.tile[row][col], rank));
    }
    alignas(8)
        const __half2 four[]{__floats2half2_rn(sum.x, sum.y), __floats2half2_rn(sum.z, sum.w)};
    *reinterpret_cast<uint2*>(c + (std::int64_t{place.first_row + row} * kN + place.first_col +
                                   col)) = *reinterpret_cast<const uint2*>(four);
  }
}

template <class Config>
__global__ __launch_bounds__(kThreads, 1) void multiply(const __grid_constant__ CUtensorMap a,
                                                        const __grid_constant__ CUtensorMap b,
                                                        podium::f16* c, int m) {
  using L = Layout<Config>;
  L& shared = ptx::dynamic_shared<L>();
  const int block = static_cast<int>(blockIdx.x);
  const int across = static_cast<int>(blockIdx.y) * Config::kSharers + block % Config::kSharers;
  const Place place{block % L::kCluster, block / L::kCluster * Config::kRows,
                    across * Config::kCols, block % Config::kSplit * L::kSteps};
  const bool is_producer = threadIdx.x == 128 * kConsumers;
  const bool is_consumer = threadIdx.x < 128 * kConsumers;

  if (is_producer) {
    ptx::prefetch_map(a);
    ptx::prefetch_map(b);
    for (auto& barrier : shared.filled) barrier.init(1);
    for (auto& barrier : shared.emptied) barrier.init(kConsumers * Config::kSharers);
    ptx::fence_mbarrier_init();
  }
  Config::kSharers > 1 ? ptx::cluster_sync() : __syncthreads();

  float sums[L::kBands][Config::kRows / 2]{};
  if (is_consumer) {
    consume<Config>(shared, sums, place);
  } else if (is_producer) {
    produce<Config>(shared, a, b, place);
  }
  __syncthreads();  // the tile overwrites stages that the other warpgroup may still be reading

  if (is_consumer) {
    const unsigned lane = threadIdx.x % 32;
    const unsigned col =
        threadIdx.x / 128 * 64 * L::kBands + threadIdx.x % 128 / 32 * 16 + lane / 4;
#pragma unroll
    for (int band = 0; band < L::kBands; ++band) {
#pragma unroll
      for (int i = 0; i < Config::kRows / 2; ++i)
        shared.tile[i / 4 * 8 + lane % 4 * 2 + i % 2][col + 64 * band + i % 4 / 2 * 8] =
            sums[band][i];
    }
  }
  Config::kSplit > 1 ? ptx::cluster_sync() : __syncthreads();
  write_tile<Config>(shared, c, m, place);
  if constexpr (L::kCluster > 1) {  // no block may leave while another can still reach into it
    ptx::cluster_arrive_relaxed();
    ptx::cluster_wait();
  }
}

template <class Config>
void launch(const Args& args) {
  using L = Layout<Config>;
  const dim3 grid(common::ceil_div(args.m, Config::kRows) * L::kCluster,
                  kN / Config::kCols / Config::kSharers);
  const common::Launch launch{grid, kThreads, L::kCluster, sizeof(L), args.stream};
  launch(multiply<Config>,
         common::tensor_map(args.a, args.m, kK, {Config::kRows / Config::kSharers, kDepth},
                            Config::kFetchBytes),
         common::tensor_map(args.b, kN, kK, {Config::kCols, kDepth}, Config::kFetchBytes), args.c,
         static_cast<int>(args.m));
}

}  // namespace gemm_n256::pipelined
