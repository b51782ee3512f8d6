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

// 128 bytes of each of eight rows. A tensor core wants a row in four lanes, but loads are much
// quicker when eight lanes cover a whole cache line. So eight lanes load two rows in turn, and each
// ends up with the first half of its own row and the second half of its neighbour's. Products of
// second halves thus come out with neighbouring rows, and neighbouring columns, crossed.
struct Lines {
  uint4 of_even_row;
  uint4 of_odd_row;

  // `from` is this lane's even row. Rows from `rows` on read as zeros.
  __device__ __forceinline__ void load(const __half* from, int lane, int rows) {
    of_even_row = ptx::load_once(from + lane % 8 * 8, rows >= 8 || lane / 8 * 2 < rows);
    of_odd_row =
        ptx::load_once(from + (kK + (lane ^ 4) % 8 * 8), rows >= 8 || lane / 8 * 2 + 1 < rows);
  }

  // What this lane holds of its own row, or, given lane ^ 4, of its neighbour's.
  [[nodiscard]] __device__ __forceinline__ uint4 row_of(int lane) const {
    const bool even = (lane & 4) == 0;
    return {even ? of_even_row.x : of_odd_row.x, even ? of_even_row.y : of_odd_row.y,
            even ? of_even_row.z : of_odd_row.z, even ? of_even_row.w : of_odd_row.w};
  }
};

// A Config names kRows (of a tile, at most; a multiple of 16), kAcross (tiles over the 256
// columns), kSplit (blocks in a cluster), kWarps (in a block) and kBlocksPerSm.
template <class Config>
struct Layout {
  static constexpr int kRowTiles = Config::kRows / 16;
  static constexpr int kColTiles = common::ceil_div(kN, 8 * Config::kAcross);
  static constexpr int kTiles = kRowTiles * kColTiles;
  static constexpr int kThreads = 32 * Config::kWarps;
  static constexpr int kSteps = kK / 64 / (Config::kSplit * Config::kWarps);
  // A quad is the four sums that one lane holds of one 16×8 tile.
  static constexpr int kQuads = 32 * kTiles;
  static constexpr int kOwnedQuads = common::ceil_div(kQuads, Config::kSplit);
  static_assert(64 * kSteps * Config::kSplit * Config::kWarps == kK && kOwnedQuads <= kThreads);

  float4 by_warp[Config::kWarps][kQuads];
  float4 by_block[Config::kSplit][kOwnedQuads];
  ptx::Mbarrier all_arrived;
};

template <class Config>
__global__ __launch_bounds__(Layout<Config>::kThreads,
                             Config::kBlocksPerSm) void multiply(const __half* a, const __half* b,
                                                                 __half* c, int m, int tile_rows,
                                                                 int tile_cols) {
  using L = Layout<Config>;
  extern __shared__ float4 dynamic_shared[];
  L& shared = *reinterpret_cast<L*>(dynamic_shared);

  const int thread = static_cast<int>(threadIdx.x);
  const int rank = static_cast<int>(blockIdx.x);
  const int first_col = static_cast<int>(blockIdx.y) * tile_cols;
  const int cols = min(tile_cols, kN - first_col);
  const int first_row = static_cast<int>(blockIdx.z) * tile_rows;
  const int rows = min(tile_rows, m - first_row);
  const int warp = thread / 32;
  const int lane = thread % 32;

  const int offset = lane / 8 * 2 * kK + (rank * Config::kWarps + warp) * L::kSteps * 64;
  a += first_row * kK + offset;
  b += first_col * kK + offset;
  Lines weights[L::kSteps][L::kColTiles];
  Lines tokens[L::kSteps][2 * L::kRowTiles];
#pragma unroll
  for (int s = 0; s < L::kSteps; ++s) {
#pragma unroll
    for (int j = 0; j < L::kColTiles; ++j)
      weights[s][j].load(b + (8 * j * kK + 64 * s), lane, cols - 8 * j);
#pragma unroll
    for (int i = 0; i < 2 * L::kRowTiles; ++i)
      tokens[s][i].load(a + (8 * i * kK + 64 * s), lane, rows - 8 * i);
  }

  // While the loads are in flight: no block may be sent sums before its barrier exists.
  const int owned = max(0, min(L::kOwnedQuads, L::kQuads - rank * L::kOwnedQuads));
  if (thread == 0) {
    shared.all_arrived.init(1);
    shared.all_arrived.arrive_expecting(Config::kSplit * owned * sizeof(float4));
    ptx::fence_mbarrier_init();
  }
  ptx::cluster_arrive_relaxed();

  float4 sums[L::kTiles]{};
  const auto accumulate = [&](int as_lane) {
#pragma unroll
    for (int s = 0; s < L::kSteps; ++s) {
#pragma unroll
      for (int t = 0; t < L::kTiles; ++t) {
        const int i = t / L::kColTiles * 2;
        ptx::mma_f16(sums[t], tokens[s][i].row_of(as_lane), tokens[s][i + 1].row_of(as_lane),
                     weights[s][t % L::kColTiles].row_of(as_lane));
      }
    }
  };
  accumulate(lane ^ 4);
  const auto uncrossed = [](float sum) { return __shfl_xor_sync(~0U, sum, 4); };
#pragma unroll
  for (float4& sum : sums)
    sum = {uncrossed(sum.y), uncrossed(sum.x), uncrossed(sum.w), uncrossed(sum.z)};
  accumulate(lane);
#pragma unroll
  for (int t = 0; t < L::kTiles; ++t) shared.by_warp[warp][32 * t + lane] = sums[t];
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
  if (col >= cols) return;
  auto* result = reinterpret_cast<__half2*>(c + ((first_row + row) * kN + first_col + col));
  if (row < rows) result[0] = __floats2half2_rn(sum.x, sum.y);
  if (row + 8 < rows) result[8 * kN / 2] = __floats2half2_rn(sum.z, sum.w);
}

// Rows and columns are dealt evenly to the tiles, since the fullest block sets the time.
template <class Config>
void launch(const Args& args) {
  using L = Layout<Config>;
  const auto down = common::ceil_div(args.m, Config::kRows);
  const auto tile_cols = static_cast<int>(2 * common::ceil_div(kN / 2, Config::kAcross));
  const common::Launch launch{dim3(Config::kSplit, common::ceil_div(kN, tile_cols), down),
                              L::kThreads, Config::kSplit, sizeof(L), args.stream};
  launch(multiply<Config>, args.a, args.b, args.c, static_cast<int>(args.m),
         static_cast<int>(common::ceil_div(args.m, down)), tile_cols);
}

}  // namespace gemm_n256::split_k
