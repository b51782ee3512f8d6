// What the strip kernels keep in global and in shared memory.
#pragma once

#include "../common/carver.cuh"
#include "corner.cuh"
#include "from_gram.cuh"
#include "tile_sums.cuh"

namespace qr::strips {

// Who holds a strip: a block, or a cluster of them.
template <int chunks, int warps, int blocks, int blocks_per_sm>
struct StripConfig {
  static constexpr int kChunks = chunks;  // to a warp
  static constexpr int kWarps = warps;    // to a block
  static constexpr int kBlocks = blocks;  // to a strip
  static constexpr int kBlocksPerSm = blocks_per_sm;
  static constexpr int kMostRows = kWidth * chunks * warps * blocks;
  // Short matrices wait for their panels, not for memory. See strip_order.cuh.
  static constexpr bool kMayPair = chunks > 1;
  static_assert(chunks <= 2 && warps >= kTiles);
};

// Of one matrix's V, in which each panel has its chunks from the diagonal down.
__host__ __device__ constexpr int chunks_before(int panel, int chunks) {
  return panel * chunks - panel * (panel - 1) / 2;
}

// The workspace's counters only ever grow, so nothing is reset between calls.
template <class Extent>
struct Job {
  Job(std::int64_t matrices, Extent size, const Tensors& given, common::Carver& carver)
      : tensors(given),
        extent(size),
        batch(static_cast<int>(matrices)),
        tickets(carver.take<unsigned long long>(1)),
        published(carver.take<std::uint64_t>(matrices)),
        t(carver.take<TFactor>(matrices * size.panels())),
        v(carver.take<VChunk>(matrices * chunks_before(size.kept_panels(), size.chunks()))) {}

  [[nodiscard]] std::size_t counter_bytes() const {
    return reinterpret_cast<std::uintptr_t>(t) - reinterpret_cast<std::uintptr_t>(tickets);
  }

  Tensors tensors;
  Extent extent;
  int batch;
  int lag = 0;  // see strip_order.cuh
  unsigned long long* tickets;
  std::uint64_t* published;  // [batch]: this call's first ticket + its panels so far
  TFactor* t;                // [batch][panel]
  VChunk* v;                 // [batch][panel][chunk from the diagonal down]
};

template <class Config>
struct Shared {
  VChunk v[Config::kWarps][Config::kChunks];
  union {
    float measures[3][Config::kWarps][32];
    float4 w_of_warp[Config::kWarps][kTiles][32];
    from_gram::Results results;
  };
  TileSums<Config::kBlocks> tile_sums;
  float measures_of_block[3][32];
  union {
    LeftOperand w;
    Matrix32 gram;
    PivotColumns pivot_columns;
  };
  LeftOperand wt;
  union {
    TFactor t;
    Matrix32 diagonal;
    StepNotes notes;
  };
  alignas(16) StepSums<Config::kWarps, Config::kBlocks> sums;
  unsigned long long ticket;
  int ready;  // panels that are published
  int ready_at_start;
};

template <class Config>
common::Launch launch_of(std::int64_t strips, cudaStream_t stream) {
  // The configs are sized for the H100 and B200, whose SMs have 228 KiB, of which a block loses
  // one.
  static_assert((sizeof(Shared<Config>) + 1024) * Config::kBlocksPerSm <= 228 * 1024);
  return {dim3(strips * Config::kBlocks), 32 * Config::kWarps, Config::kBlocks,
          sizeof(Shared<Config>), stream};
}

}  // namespace qr::strips
