// Tens of rows. The time is latency, and the bytes that each multiprocessor must pull from L2.
// A cluster shares one tile of c and divides k among its warps. Each warp loads its whole share
// straight into tensor-core registers before it uses any. Sums meet first in a block's shared
// memory, and then in that of the block which owns their part of the tile.
#pragma once

#include "../common/launch.cuh"
#include "../common/ptx_mbarrier.cuh"
#include "../common/ptx_mma.cuh"
#include "shape.cuh"

namespace gemm_n256::split_k {

// A Config names kRows (of a tile, at most; a multiple of 16), kCols (a multiple of 8), kSplit
// (blocks in a cluster) and kWarps (in a block).
template <class Config>
struct Layout {
  static constexpr int kRowTiles = Config::kRows / 16;
  static constexpr int kColTiles = Config::kCols / 8;
  static constexpr int kThreads = 32 * Config::kWarps;
  static constexpr int kSteps = kK / 32 / (Config::kSplit * Config::kWarps);
  // A quad is the four sums that one lane holds of one 16×8 tile.
  static constexpr int kQuads = 32 * kRowTiles * kColTiles;
  static constexpr int kOwnedQuads = common::ceil_div(kQuads, Config::kSplit);
  static_assert(32 * kSteps * Config::kSplit * Config::kWarps == kK && kN % Config::kCols == 0 &&
                kOwnedQuads <= kThreads);

  float4 by_warp[Config::kWarps][kQuads];
  float4 by_block[Config::kSplit][kOwnedQuads];
  ptx::Mbarrier all_arrived;
};

template <class Config>
__global__ __launch_bounds__(Layout<Config>::kThreads, 1) void multiply(const __half* a,
                                                                        const __half* b, __half* c,
                                                                        int m, int tile_rows) {
  using L = Layout<Config>;
  extern __shared__ float4 dynamic_shared[];
  L& shared = *reinterpret_cast<L*>(dynamic_shared);

  const int thread = static_cast<int>(threadIdx.x);
  const int rank = static_cast<int>(blockIdx.x);
  const int first_col = static_cast<int>(blockIdx.y) * Config::kCols;
  const int first_row = static_cast<int>(blockIdx.z) * tile_rows;
  const int rows = min(tile_rows, m - first_row);
  const int warp = thread / 32;
  const int lane = thread % 32;

  const int offset = lane / 4 * kK + (rank * Config::kWarps + warp) * L::kSteps * 32 + lane % 4 * 8;
  a += first_row * kK + offset;
  b += first_col * kK + offset;
  uint4 weights[L::kColTiles][L::kSteps];
  uint4 tokens[2 * L::kRowTiles][L::kSteps];
#pragma unroll
  for (int s = 0; s < L::kSteps; ++s) {
#pragma unroll
    for (int j = 0; j < L::kColTiles; ++j)
      weights[j][s] = ptx::load_once(b + (8 * j * kK + 32 * s));
#pragma unroll
    for (int i = 0; i < 2 * L::kRowTiles; ++i)
      tokens[i][s] = ptx::load_once(a + (8 * i * kK + 32 * s), 8 * i + lane / 4 < rows);
  }

  // While the loads are in flight: no block may be sent sums before its barrier exists.
  const int owned = min(L::kOwnedQuads, L::kQuads - rank * L::kOwnedQuads);
  if (thread == 0) {
    shared.all_arrived.init(1);
    shared.all_arrived.arrive_expecting(Config::kSplit * owned * sizeof(float4));
    ptx::fence_mbarrier_init();
  }
  ptx::cluster_arrive_relaxed();

  float4 sums[L::kRowTiles * L::kColTiles]{};
#pragma unroll
  for (int s = 0; s < L::kSteps; ++s) {
#pragma unroll
    for (int t = 0; t < L::kRowTiles * L::kColTiles; ++t) {
      ptx::mma_f16(sums[t], tokens[t / L::kColTiles * 2][s], tokens[t / L::kColTiles * 2 + 1][s],
                   weights[t % L::kColTiles][s]);
    }
  }
#pragma unroll
  for (int t = 0; t < L::kRowTiles * L::kColTiles; ++t)
    shared.by_warp[warp][32 * t + lane] = sums[t];
  ptx::cluster_wait();
  __syncthreads();

  for (int quad = thread; quad < L::kQuads; quad += L::kThreads) {
    float4 sum = shared.by_warp[0][quad];
#pragma unroll
    for (int w = 1; w < Config::kWarps; ++w) add(sum, shared.by_warp[w][quad]);
    ptx::send_to_peer(sum, &shared.by_block[rank][quad % L::kOwnedQuads], shared.all_arrived,
                      quad / L::kOwnedQuads);
  }

  // This wait also keeps the block alive for as long as others write to it.
  if (thread >= owned) return;
  shared.all_arrived.wait(0);
  float4 sum = shared.by_block[0][thread];
#pragma unroll
  for (int r = 1; r < Config::kSplit; ++r) add(sum, shared.by_block[r][thread]);
  const int quad = rank * L::kOwnedQuads + thread;
  const int row = quad / 32 / L::kColTiles * 16 + quad % 32 / 4;
  const int col = quad / 32 % L::kColTiles * 8 + quad % 4 * 2;
  auto* result = reinterpret_cast<__half2*>(c + ((first_row + row) * kN + first_col + col));
  if (row < rows) result[0] = __floats2half2_rn(sum.x, sum.y);
  if (row + 8 < rows) result[8 * kN / 2] = __floats2half2_rn(sum.z, sum.w);
}

// Rows are dealt evenly to the tiles, since the fullest block sets the time.
template <class Config>
void launch(const Args& args) {
  using L = Layout<Config>;
  const auto tiles = static_cast<unsigned>(common::ceil_div(args.m, Config::kRows));
  const common::Launch launch{dim3(Config::kSplit, kN / Config::kCols, tiles), L::kThreads,
                              Config::kSplit, sizeof(L), args.stream};
  launch(multiply<Config>, args.a, args.b, args.c, static_cast<int>(args.m),
         static_cast<int>(common::ceil_div(args.m, tiles)));
}

}  // namespace gemm_n256::split_k
