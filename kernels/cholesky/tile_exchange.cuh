// How a factored tile of the diagonal reaches the blocks that solve against it. This hop lies on
// the chain of pivots, so it is one store and one load.
#pragma once

#include "../common/ptx_prefetch.cuh"
#include "tile_workspace.cuh"
#include "trsm.cuh"

namespace cholesky::tiled {

// Spare words repeat the stamp, and the reader checks them all: ptxas 13.0 splits a 16-byte load
// whose middle words go unused, and the stamp could then be newer than the data.
__device__ __forceinline__ void publish(StampedOperand& stamped, const Halves& patch, Stamp stamp) {
  const int lane = lane_index();
  ptx::store_whole(&stamped.parts[0][lane], {patch.top.x, patch.top.y, patch.bottom.x, stamp});
  ptx::store_whole(&stamped.parts[1][lane], {patch.bottom.y, stamp, stamp, stamp});
}

__device__ __forceinline__ void publish(StampedOperand& stamped, const Split& patch, Stamp stamp) {
  const int lane = lane_index();
  const auto& [high, low] = patch;
  ptx::store_whole(&stamped.parts[0][lane], {high.top.x, high.top.y, high.bottom.x, stamp});
  ptx::store_whole(&stamped.parts[1][lane], {high.bottom.y, low.top.x, low.top.y, stamp});
  ptx::store_whole(&stamped.parts[2][lane], {low.bottom.x, low.bottom.y, stamp, stamp});
}

// A lane's copy of an operand. Loading is apart from checking, so that several travel at once.
template <bool kSplit>
struct PendingOperand {
  static constexpr int kParts = kSplit ? 3 : 2;

  uint4 parts[kParts] = {};  // or the compiler takes them to be in use from the kernel's start

  __device__ __forceinline__ void request(const StampedOperand& stamped) {
#pragma unroll
    for (int i = 0; i < kParts; ++i) parts[i] = ptx::load_whole(&stamped.parts[i][lane_index()]);
  }

  // Zero if all of it bears this stamp.
  [[nodiscard]] __device__ __forceinline__ unsigned mismatch(Stamp stamp) const {
    unsigned bits = parts[kParts - 1].z ^ stamp;
    if (!kSplit) bits |= parts[1].y ^ stamp;
#pragma unroll
    for (const uint4& part : parts) bits |= part.w ^ stamp;
    return bits;
  }

  [[nodiscard]] __device__ __forceinline__ Operand<kSplit> value() const {
    const Halves high{{parts[0].x, parts[0].y}, {parts[0].z, parts[1].x}};
    if constexpr (kSplit) {
      return {high, {{parts[1].y, parts[1].z}, {parts[2].x, parts[2].y}}};
    } else {
      return high;
    }
  }
};

// A first look for lines that nobody has written yet would go all the way to memory.
__device__ __forceinline__ void prefetch(const DiagonalTile& tile) {
  constexpr unsigned kLine = 128;
#pragma unroll
  for (unsigned first = 0; first < sizeof tile; first += kLine * kThreads) {
    const unsigned at = first + kLine * threadIdx.x;
    if (at < sizeof tile) ptx::prefetch_line(reinterpret_cast<const char*>(&tile) + at);
  }
}

// Asks again until the operand, which has been asked for once, has come.
__device__ __forceinline__ Split await(PendingOperand<true>& pending, const StampedOperand& from,
                                       Stamp stamp) {
  while (__any_sync(kAllLanes, pending.mismatch(stamp) != 0)) pending.request(from);
  return pending.value();
}

// All but the last column of a DiagonalTile's patches, in shared memory. They are published while
// the last patch is still being factored, so the solve can begin before it is done.
template <bool kSplit>
struct SolveOperands {
  Shared<Operand<kSplit>> below[DiagonalTile::kBelow];
  Shared<Split> inverses[kWarps - 1];

  // Returns when all of it has come, and says whether the inverses may do without refinement. An
  // urgent block asks again and again. The others spare L2, and watch a word that is written later.
  __device__ __forceinline__ bool collect(const DiagonalTile& tile, Stamp stamp, int warp,
                                          bool urgent) {
    PendingOperand<true> inverse{};
    while (warp + 1 < kWarps && !try_column(inverse, tile, stamp, warp)) {
      while (!urgent && ptx::load_whole(tile.inverses[warp + 1].parts[2]).w != stamp)
        __nanosleep(kNapNs);
    }
    if constexpr (kSplit)
      return __syncthreads_and(lane_is_within(inverse.value().high, kMildGrowth)) != 0;
    __syncthreads();
    return true;
  }

 private:
  __device__ __forceinline__ bool try_column(PendingOperand<true>& inverse,
                                             const DiagonalTile& tile, Stamp stamp, int col) {
    PendingOperand<kSplit> patches[kWarps]{};
    inverse.request(tile.inverses[col]);
#pragma unroll
    for (int row = 1; row < kWarps; ++row) {
      if (row > col) patches[row].request(tile.below[DiagonalTile::index(row, col)]);
    }
    unsigned mismatch = inverse.mismatch(stamp);
    inverses[col].put(inverse.value());
#pragma unroll
    for (int row = 1; row < kWarps; ++row) {
      if (row <= col) continue;
      mismatch |= patches[row].mismatch(stamp);
      below[DiagonalTile::index(row, col)].put(patches[row].value());
    }
    return __all_sync(kAllLanes, mismatch == 0);
  }
};

}  // namespace cholesky::tiled
