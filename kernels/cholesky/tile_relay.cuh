// How the newest tile of a row reaches the tasks of the next column when few matrices leave nothing
// to hide the wait. By way of Progress it takes a fence, a poll and a copy; this is one store and
// one load. Split products do without: twice the stores delay the chain by more than that saves.
#pragma once

#include "tile_exchange.cuh"
#include "tile_update.cuh"

namespace cholesky::tiled {

// A Relay is overwritten column by column, and its readers know that the column before theirs is
// done. One more bit therefore tells which it holds.
__device__ __forceinline__ Stamp relay_stamp(Stamp stamp, int col) { return 2 * stamp + col % 2; }

// Two neighbouring patches of a relayed tile.
struct PendingPair {
  PendingOperand<true> operand{};
  bool awaited = true;

  __device__ __forceinline__ void request(const Relay& relay, int warp, int half) {
    if (awaited) operand.request(relay.pairs[warp][half]);
  }

  __device__ __forceinline__ void receive(SharedTile& to, int warp, int half, Stamp stamp) {
    if (!awaited) return;
    const auto [first, second] = operand.value();
    to.put(warp, 2 * half, first, second);
    awaited = __any_sync(kAllLanes, operand.mismatch(stamp) != 0);
  }
};

// Returns when this warp's strips of both tiles are in the stage.
__device__ __forceinline__ void receive(Stage<false>& stage, const Relay& own, const Relay& other,
                                        Stamp stamp, int warp) {
  PendingPair of_own[2];
  PendingPair of_other[2];
  bool awaited = true;
  while (awaited) {
    awaited = false;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      of_own[half].request(own, warp, half);
      of_other[half].request(other, warp, half);
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      of_own[half].receive(stage.own.planes[0], warp, half, stamp);
      of_other[half].receive(stage.other.planes[0], warp, half, stamp);
      awaited = awaited || of_own[half].awaited || of_other[half].awaited;
    }
  }
}

}  // namespace cholesky::tiled
