// How a factored tile of the diagonal reaches the blocks that solve against it. This hop lies on
// the chain of pivots, so it is one store and one load.
#pragma once

#include "../common/ptx_signal.cuh"
#include "tile_plan.cuh"

namespace cholesky::tiled {

__device__ __forceinline__ void post(Letter& letter, const Split& patch, Stamp stamp) {
  const int lane = lane_index();
  const auto& [high, low] = patch;
  ptx::store_whole(&letter.parts[0][lane], {high.top.x, high.top.y, high.bottom.x, stamp});
  ptx::store_whole(&letter.parts[1][lane], {low.top.x, low.top.y, low.bottom.x, stamp});
  ptx::store_whole(&letter.parts[2][lane], {high.bottom.y, low.bottom.y, 0, stamp});
}

// Copies the first kLetters to shared memory, once they have all come. An urgent reader asks for
// all of them again and again. The others spare L2 by watching the last one to be written.
template <int kLetters>
__device__ __forceinline__ void collect(SharedSplit (&to)[kLetters], const Mailbox& mailbox,
                                        Stamp stamp, int warp, bool urgent) {
  constexpr int kRounds = common::ceil_div(kLetters, kWarps);
  while (true) {
    uint4 parts[kRounds][3];
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      const Letter& letter = mailbox.letters[min(round * kWarps + warp, kLetters - 1)];
#pragma unroll
      for (int i = 0; i < 3; ++i) parts[round][i] = ptx::load_whole(&letter.parts[i][lane_index()]);
    }
    bool complete = true;
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      const auto& [high, low, rest] = parts[round];
      complete = complete && high.w == stamp && low.w == stamp && rest.w == stamp;
      if (round * kWarps + warp < kLetters) {
        to[round * kWarps + warp].put(
            {{{high.x, high.y}, {high.z, rest.x}}, {{low.x, low.y}, {low.z, rest.y}}});
      }
    }
    if (__syncthreads_and(complete) != 0) return;
    if (urgent) continue;
    if (threadIdx.x == 0) {
      while (ptx::load_whole(mailbox.letters[kLetters - 1].parts[2]).w != stamp) __nanosleep(100);
    }
    __syncthreads();
  }
}

}  // namespace cholesky::tiled
