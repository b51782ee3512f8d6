// The steps in which a strip takes in a panel's block reflector, in compact WY form:
// project onto V, multiply by T, and correct. update.cuh has the arithmetic.
#pragma once

#include "accuracy.cuh"
#include "fetch_panel.cuh"

namespace qr::strips {

// Contributes this warp's part of W = Cᵀ·V. A split V is waited for, and a rounded one must have
// landed.
template <bool kSplit, bool kSumsApart, class Strip>
__device__ __forceinline__ void project_onto_v(Strip& strip, int panel) {
  // Beside two chunks and split operands, the registers hold only half of W.
  constexpr int kHalves = kSplit && Strip::kChunks > 1 ? 1 : 2;
#pragma unroll
  for (int first = 0; first < 2; first += kHalves) {
    float4 w[kHalves][kTiles / 2]{};
#pragma unroll
    for (int k = 0; k < Strip::kChunks; ++k) {
      if (kSplit && first == 0) wait_for_v<Strip>(k);
      if (strip.touches(panel, k))
        project<kSplit, kSumsApart>(strip.rows, k, place_of_v(strip, panel, k, kSplit), first, w);
    }
#pragma unroll
    for (int m = 0; m < kHalves; ++m) strip.contribute(w[m], (first + m) * kTiles / 2);
  }
}

// From every warp's part of W to −W·T / kLift, or the same of Tᵀ. T's place is then free.
template <class Accuracy, bool kSplit, bool kTransposed, class Strip>
__device__ __forceinline__ void multiply_by_t(Strip& strip, int panel, int round) {
  auto& shared = strip.shared;
  const float4 sum = strip.sum_of_tile(panel, round);
  if (strip.warp < kTiles) shared.w.put(strip.warp, sum, 1 / (kLift * kLift));
  __syncthreads();
  if (strip.warp < kTiles)
    shared.wt.template put<kSplit>(strip.warp, times_t<kTransposed>(shared.w, strip.warp, shared.t),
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
