// The steps in which a strip takes in a panel's block reflector, in compact WY form: fetch V and T,
// project onto V, multiply by T, and correct. update.cuh has the arithmetic.
#pragma once

#include "../common/ptx_prefetch.cuh"
#include "accuracy.cuh"
#include "strip.cuh"

namespace qr::strips {

// A rounded V fills half of its place, so two take turns there.
template <class Strip>
__device__ __forceinline__ VChunk::Part* place_of_v(Strip& strip, int panel, int k, bool split) {
  return &strip.shared.v[strip.warp][k].words[split ? 0 : panel % 2];
}

// Each fetch only starts its copies. The caller commits them.
template <class Strip>
__device__ __forceinline__ void fetch_v(Strip& strip, int panel, int k, bool split) {
  if (!strip.touches(panel, k)) return;
  VChunk& to = strip.shared.v[strip.warp][k];
  const VChunk& from = strip.v_of(panel, strip.chunk + k);
  fetch(to.words[split ? 0 : panel % 2], from.words[0]);
  if (split) fetch(to.words[1], from.words[1]);
}

template <class Strip>
__device__ __forceinline__ void fetch_v(Strip& strip, int panel, bool split) {
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) fetch_v(strip, panel, k, split);
}

template <class Strip>
__device__ __forceinline__ void fetch_t(Strip& strip, int panel) {
  const unsigned i = threadIdx.x;
  if (strip.warp < kTiles) {
    ptx::copy_async(&strip.shared.t.words[i / 128][i % 128],
                    &strip.t_of(panel).words[i / 128][i % 128]);
  }
}

// Shared memory has no room for a second split V, but L2 has.
template <class Strip>
__device__ __forceinline__ void prefetch_v(const Strip& strip, int panel, bool split) {
  if constexpr (common::kHasHopperFeatures) {
    if (lane() < Strip::kChunks && strip.touches(panel, lane()))
      ptx::prefetch_to_l2(&strip.v_of(panel, strip.chunk + lane()),
                          split ? sizeof(VChunk) : sizeof(VChunk::Part));
  }
}

// Contributes this warp's part of W = Cᵀ·V, once its copies of V have landed.
template <bool kSplit, bool kSumsApart, class Strip>
__device__ __forceinline__ void project_onto_v(Strip& strip, int panel) {
  // Beside two chunks and split operands, the registers hold only half of W.
  constexpr int kHalves = kSplit && Strip::kChunks > 1 ? 1 : 2;
  __syncwarp();
#pragma unroll
  for (int first = 0; first < 2; first += kHalves) {
    float4 w[kHalves][kTiles / 2]{};
#pragma unroll
    for (int k = 0; k < Strip::kChunks; ++k) {
      if (strip.touches(panel, k))
        project<kSplit, kSumsApart>(strip.rows, k, place_of_v(strip, panel, k, kSplit), first, w);
    }
#pragma unroll
    for (int m = 0; m < kHalves; ++m) strip.contribute(w[m], (first + m) * kTiles / 2);
  }
}

// From every warp's part of W to −W·T / kLift, or the same of Tᵀ. T's place is then free.
template <class Accuracy, bool kTransposed, class Strip>
__device__ __forceinline__ void multiply_by_t(Strip& strip, int panel, int round) {
  auto& shared = strip.shared;
  const float4 sum = strip.sum_of_tile(panel, round);
  if (strip.warp < kTiles) shared.w.put(strip.warp, sum, 1 / (kLift * kLift));
  __syncthreads();
  if (strip.warp < kTiles)
    shared.wt.put(strip.warp, times_t<kTransposed>(shared.w, strip.warp, shared.t),
                  -Accuracy::kMakeUp / kLift);
  __syncthreads();
}

// Calls is_free(k) as soon as the warp has done with chunk k of V.
template <bool kSplit, class Strip, class IsFree>
__device__ __forceinline__ void correct_rows(Strip& strip, int panel, const IsFree& is_free) {
  uint4 wt[kSplit ? 2 : 1][4];
  strip.shared.wt.get(wt);
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (strip.touches(panel, k)) correct(strip.rows, k, place_of_v(strip, panel, k, kSplit), wt);
    is_free(k);
  }
}

}  // namespace qr::strips
