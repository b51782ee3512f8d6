// Brings a panel's V and T into shared memory. Each warp fetches the chunks of V that it needs.
// A fetch only starts its copies. T goes first, and then each chunk of V closes a group of copies.
#pragma once

#include "../common/ptx_elect.cuh"
#include "../common/ptx_prefetch.cuh"
#include "strip.cuh"

namespace qr::strips {

// Where one warp finds a panel in the workspace.
struct Panel {
  int index;
  const VChunk* v;  // of the warp's first chunk, even if that is above the panel's diagonal
  const TFactor* t;

  // Costs far less than panel_of().
  [[nodiscard]] __device__ __forceinline__ Panel next(int chunks) const {
    return {index + 1, v + static_cast<unsigned>(chunks - 1 - index), t + 1};
  }
};

template <class Strip>
__device__ __forceinline__ Panel panel_of(const Strip& strip, int index) {
  return {index, &strip.v_of(index, strip.chunk), &strip.t_of(index)};
}

// A rounded V fills half of its place, so two take turns there.
template <class Strip>
__device__ __forceinline__ VChunk::Part* place_of_v(Strip& strip, unsigned panel, int k,
                                                    bool split) {
  return &strip.shared.v[strip.warp][k].words[split ? 0 : panel % 2];
}

template <class Strip>
__device__ __forceinline__ void fetch_t(Strip& strip, const Panel& panel) {
  if (strip.warp < kTiles) {
    ptx::copy_async(reinterpret_cast<uint4*>(&strip.shared.t) + threadIdx.x,
                    reinterpret_cast<const uint4*>(panel.t) + threadIdx.x);
  }
}

template <class Strip>
__device__ __forceinline__ void fetch_v(Strip& strip, const Panel& panel, int k, bool split) {
  if (strip.touches(panel.index, k)) {
    __syncwarp();  // all lanes have done with the place
    VChunk::Part* to = place_of_v(strip, panel.index, k, split);
    fetch(to[0], panel.v[k].words[0]);
    if (split) fetch(to[1], panel.v[k].words[1]);
  }
  ptx::commit_copies();
}

template <class Strip>
__device__ __forceinline__ void fetch_v(Strip& strip, const Panel& panel, bool split) {
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) fetch_v(strip, panel, k, split);
}

// Shared memory has no room for a second split V, but L2 has.
template <class Strip>
__device__ __forceinline__ void prefetch_v(const Strip& strip, const Panel& panel, bool split) {
  if constexpr (common::kHasHopperFeatures) {
    if (!strip.touches(panel.index) || !ptx::elect_one()) return;
#pragma unroll
    for (int k = 0; k < Strip::kChunks; ++k) {
      if (strip.touches(panel.index, k))
        ptx::prefetch_to_l2(panel.v + k, split ? sizeof(VChunk) : sizeof(VChunk::Part));
    }
  }
}

// For chunk k of the V that was fetched last, and for the thread's share of its T.
template <class Strip>
__device__ __forceinline__ void wait_for_v(int k) {
  if (k + 1 < Strip::kChunks) {
    ptx::wait_for_copies<1>();
  } else {
    ptx::wait_for_copies<0>();
  }
  __syncwarp();
}

// For all that the thread has fetched.
__device__ __forceinline__ void wait_for_panel_copies() {
  ptx::commit_copies();
  ptx::wait_for_copies<0>();
  __syncwarp();
}

}  // namespace qr::strips
