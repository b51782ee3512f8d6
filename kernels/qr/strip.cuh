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
    return chunk + k >= panel && chunk + k < job.extent.chunks();
  }
  [[nodiscard]] __device__ __forceinline__ bool touches(int panel) const {
    return chunk + kChunks > panel && chunk < job.extent.chunks();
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

  // Combines two measures of the lane's own column over the whole strip. Each set serves once.
  template <class Combine>
  __device__ __forceinline__ float2 over_rows(int set, float2 ours, Combine combine) {
    float2 all{};
    const auto include = [&](float2 x) { all = combine(all, x); };
    shared.measures[set][warp][lane()] = ours;
    __syncthreads();
#pragma unroll
    for (const auto& of_warp : shared.measures[set]) include(of_warp[lane()]);
    if constexpr (kBlocks > 1) {
      if (warp == 0) shared.measure_of_block[set][lane()] = all;
      sync();
      all = {};
#pragma unroll
      for (int b = 0; b < kBlocks; ++b) include(in_block(&shared.measure_of_block[set][lane()], b));
    } else {
      __syncthreads();  // the measures share their place with W
    }
    return all;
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
    constexpr int kAtOnce = 4;
    const int end = warps_used();
#pragma unroll 1
    for (int first = warps_above(panel); first < end; first += kAtOnce) {
      float4 parts[kAtOnce]{};
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        if (first + i < end) parts[i] = shared.w_of_warp[first + i][warp][lane()];
      }
      add(parts[0], parts[1]);
      add(parts[2], parts[3]);
      add(parts[0], parts[2]);
      add(sum, parts[0]);
    }
    return shared.tile_sums.total(sum, warp, rank, round);
  }
};

}  // namespace qr::strips
