// One thread's share of a strip: its rows, where they lie, and sums over all who hold the others.
#pragma once

#include "strip_layout.cuh"

namespace qr::strips {

template <class ConfigType, class ExtentType>
struct Strip {
  using Config = ConfigType;
  using Extent = ExtentType;
  static constexpr int kChunks = Config::kChunks;
  static constexpr int kBlocks = Config::kBlocks;

  const Job<Extent>& job;
  Shared<Config>& shared;
  const int warp = common::warp_index();
  const int rank = static_cast<int>(blockIdx.x % kBlocks);
  // The warp's first. The blocks of a cluster take rows in turn, so that all run short together.
  int chunk = (warp * kBlocks + rank) * kChunks;
  int live = 0;  // chunks from the diagonal down, once the others are retired
  int matrix = 0;
  int index = 0;            // of the strip in its matrix
  std::uint64_t epoch = 0;  // this call's first ticket
  bool is_peaked = false;   // in any column; see accuracy.cuh
  bool is_flat = false;     // in all columns
  Rows<kChunks> rows{};

  // A barrier of all who hold the strip.
  __device__ __forceinline__ static void sync() {
    if constexpr (kBlocks > 1) {
      ptx::cluster_sync();
    } else {
      __syncthreads();
    }
  }

  template <class T>
  __device__ __forceinline__ static const T& in_block(const T* ours, int of_rank) {
    if constexpr (kBlocks > 1) {
      return *static_cast<const T*>(__cluster_map_shared_rank(ours, of_rank));
    } else {
      return *ours;
    }
  }

  // Of the matrix in a or h.
  [[nodiscard]] __device__ __forceinline__ std::int64_t offset() const {
    return static_cast<std::int64_t>(matrix) * job.extent.rows() * job.extent.cols();
  }
  [[nodiscard]] __device__ __forceinline__ float* tau() const {
    return job.tensors.tau + static_cast<std::int64_t>(matrix) * job.extent.reflectors() +
           kWidth * index;
  }
  // The warp's places for V, while they hold none.
  [[nodiscard]] __device__ __forceinline__ Stage* stages() const {
    static_assert(sizeof(Stage) == sizeof(VChunk));
    return reinterpret_cast<Stage*>(shared.v[warp]);
  }
  [[nodiscard]] __device__ __forceinline__ Window window() const {
    return {job.extent.rows(), job.extent.cols(), kWidth * chunk, kWidth * index};
  }

  // How many warps of this block hold only chunks before this one.
  [[nodiscard]] __device__ __forceinline__ int warps_above(int other_chunk) const {
    return static_cast<int>((static_cast<unsigned>(other_chunk) / kChunks + kBlocks - 1 - rank) /
                            kBlocks);
  }
  [[nodiscard]] __device__ __forceinline__ int warps_used() const {
    return warps_above(job.extent.chunks() + kChunks - 1);
  }

  [[nodiscard]] __device__ __forceinline__ bool touches(int panel, int k) const {
    return panel <= (chunk + k < job.extent.chunks() ? chunk + k : -1);
  }
  [[nodiscard]] __device__ __forceinline__ bool touches(int panel) const {
    return panel <=
           (chunk < job.extent.chunks() ? min(chunk + kChunks, job.extent.chunks()) - 1 : -1);
  }
  [[nodiscard]] __device__ __forceinline__ bool holds_diagonal() const {
    return live > 0 && chunk == index;
  }

  [[nodiscard]] __device__ __forceinline__ VChunk& v_of(int panel, int of_chunk) const {
    const int chunks = job.extent.chunks();
    return job
        .v[static_cast<std::int64_t>(matrix) * chunks_before(job.extent.kept_panels(), chunks) +
           (chunks_before(panel, chunks) + of_chunk - panel)];
  }
  [[nodiscard]] __device__ __forceinline__ TFactor& t_of(int panel) const {
    return job.t[matrix * job.extent.panels() + panel];
  }

  // Of the lane's own column over the whole strip: the first kCount measures, and zero for the
  // rest.
  template <int kCount>
  __device__ __forceinline__ Measures measure() {
    const auto combine = [](int which, float x, float y) {
      return which == 0 ? fmaxf(x, y) : x + y;
    };
    const Measures ours = rows.measures();
    const float values[3]{ours.largest, ours.magnitudes, ours.squares};
#pragma unroll
    for (int i = 0; i < kCount; ++i) shared.measures[i][warp][lane()] = values[i];
    __syncthreads();
    if (warp < kCount) {
      float of_block = 0;
#pragma unroll
      for (const auto& of_warp : shared.measures[warp])
        of_block = combine(warp, of_block, of_warp[lane()]);
      shared.measures_of_block[warp][lane()] = of_block;
    }
    sync();
    float all[3]{};
#pragma unroll
    for (int i = 0; i < kCount * kBlocks; ++i) {
      const int which = i % kCount;
      all[which] = combine(which, all[which],
                           in_block(&shared.measures_of_block[which][lane()], i / kCount));
    }
    return {all[0], all[1], all[2]};
  }

  // This warp's part of a 32×32 product, for sum_of_tile().
  template <int kCount>
  __device__ __forceinline__ void contribute(const float4 (&w)[kCount], int first_tile = 0) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) shared.w_of_warp[warp][first_tile + i][lane()] = w[i];
  }

  // Adds up what the warps from this panel's diagonal down have contributed. The first warps of
  // each block get a tile each. `round` counts the calls from 0.
  __device__ __forceinline__ float4 sum_of_tile(int panel, int round) {
    __syncthreads();
    float4 sum{};
    if (warp >= kTiles) return sum;
    const int end = warps_used();
#pragma unroll 4
    for (int w = warps_above(panel); w < end; ++w) add(sum, shared.w_of_warp[w][warp][lane()]);
    return shared.tile_sums.total(sum, warp, rank, round);
  }
};

}  // namespace qr::strips
