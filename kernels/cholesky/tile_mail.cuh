// How a factored tile of the diagonal reaches the blocks that solve against it. This hop lies on
// the chain of pivots, so it is one store and one load.
#pragma once

#include "../common/ptx_signal.cuh"
#include "tile_plan.cuh"

namespace cholesky::tiled {

// Spare words repeat the stamp, and the reader checks them all: ptxas 13.0 splits a 16-byte load
// whose middle words go unused, and the stamp could then be newer than the data.
__device__ __forceinline__ void post(Letter& letter, const Halves& patch, Stamp stamp) {
  const int lane = lane_index();
  ptx::store_whole(&letter.parts[0][lane], {patch.top.x, patch.top.y, patch.bottom.x, stamp});
  ptx::store_whole(&letter.parts[1][lane], {patch.bottom.y, stamp, stamp, stamp});
}

__device__ __forceinline__ void post(Letter& letter, const Split& patch, Stamp stamp) {
  const int lane = lane_index();
  const auto& [high, low] = patch;
  ptx::store_whole(&letter.parts[0][lane], {high.top.x, high.top.y, high.bottom.x, stamp});
  ptx::store_whole(&letter.parts[1][lane], {high.bottom.y, low.top.x, low.top.y, stamp});
  ptx::store_whole(&letter.parts[2][lane], {low.bottom.x, low.bottom.y, stamp, stamp});
}

// A warp's copy of a letter. Asking is apart from opening so that several can travel at once.
template <bool kSplit>
struct Envelope {
  static constexpr int kParts = kSplit ? 3 : 2;

  bool awaited = true;
  uint4 parts[kParts] = {};

  __device__ __forceinline__ void ask(const Letter& letter) {
#pragma unroll
    for (int i = 0; i < kParts; ++i) {
      if (awaited) parts[i] = ptx::load_whole(&letter.parts[i][lane_index()]);
    }
  }

  __device__ __forceinline__ void open(Shared<Operand<kSplit>>& to, Stamp stamp) {
    if (!awaited) return;
    bool stamped =
        kSplit ? parts[kParts - 1].z == stamp : parts[1].y == stamp && parts[1].z == stamp;
#pragma unroll
    for (const uint4& part : parts) stamped = stamped && part.w == stamp;
    awaited = !__all_sync(kAllLanes, stamped);
    const Halves high{{parts[0].x, parts[0].y}, {parts[0].z, parts[1].x}};
    if constexpr (kSplit) {
      to.put({high, {{parts[1].y, parts[1].z}, {parts[2].x, parts[2].y}}});
    } else {
      to.put(high);
    }
  }
};

// A mailbox's contents in shared memory.
template <bool kSplit>
struct Mail {
  Shared<Operand<kSplit>> below[Mailbox::kBelow];
  Shared<Split> inverses[kWarps];
  Shared<Split> factors[kWarps];

  // Returns when all of it has come. An urgent block asks again and again for what is missing. The
  // others spare L2: one thread watches the letter that is written last.
  __device__ __forceinline__ void collect(const Mailbox& box, Stamp stamp, int warp, bool urgent) {
    const int second = min(warp + kWarps, Mailbox::kBelow - 1);
    Envelope<kSplit> first_below;
    Envelope<kSplit> second_below{.awaited = second == warp + kWarps};
    Envelope<true> inverse;
    Envelope<true> factor{.awaited = kSplit};
    while (true) {
      inverse.ask(box.inverses[warp]);
      first_below.ask(box.below[warp]);
      second_below.ask(box.below[second]);
      factor.ask(box.factors[warp]);
      inverse.open(inverses[warp], stamp);
      first_below.open(below[warp], stamp);
      second_below.open(below[second], stamp);
      factor.open(factors[warp], stamp);
      const bool missing =
          inverse.awaited || first_below.awaited || second_below.awaited || factor.awaited;
      if (urgent && missing) continue;
      if (__syncthreads_or(missing) == 0) return;
      if (threadIdx.x == 0) {
        while (ptx::load_whole(box.inverses[kWarps - 1].parts[2]).w != stamp) __nanosleep(kNapNs);
      }
      __syncthreads();
    }
  }
};

}  // namespace cholesky::tiled
