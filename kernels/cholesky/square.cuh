// Factors a square that a block holds in registers, a strip of 16 rows to each warp.
//
// The chain of pivots passes from warp to warp. Each factors and inverts its own patch of the
// diagonal in fp32. The warps below multiply by that inverse in place of a triangular solve, and
// the first of them can then take up the chain at once, while the others update their strips.
#pragma once

#include "../common/ptx_approximate.cuh"
#include "../common/ptx_signal.cuh"
#include "scaling.cuh"

namespace cholesky {

// An inverse is kept times kRowLength, so its largest value measures how near its patch is to
// singular: about 1 for the identity, and at least sqrt(a[j][j] / pivot) / 2 for any pivot.
constexpr float kMildGrowth = 8;     // up to here, a product with the inverse is as good as a solve
constexpr float kMostGrowth = 2048;  // past here, a pivot is no larger than its rounding error

// A factored patch of the diagonal, in shared memory.
struct Pivots {
  static constexpr int kStride = 2 * kPatch + 4;
  // Line j holds column j of the factor, then row j of its inverse.
  alignas(16) float lines[kPatch][kStride];

  [[nodiscard]] __device__ __forceinline__ Patch inverse() const {
    return Patch::load(&lines[0][kPatch], kStride);
  }

  [[nodiscard]] __device__ __forceinline__ Patch factor() const {
    const auto four = [&](int row) {
      const int col = first_col();
      return float4{lines[col][row], lines[col + 1][row], lines[col + 2][row], lines[col + 3][row]};
    };
    return Patch::of_rows(four(top_row()), four(bottom_row()));
  }

  // Half of the warp takes a row each. The other half takes the rows of the identity, which the
  // same steps turn into the inverse.
  __device__ __forceinline__ void compute(const Patch& patch) {
    const int lane = lane_index();
    *reinterpret_cast<float4*>(&lines[top_row()][first_col()]) = patch.top();
    *reinterpret_cast<float4*>(&lines[bottom_row()][first_col()]) = patch.bottom();
    __syncwarp();
    alignas(16) float row[kPatch];
#pragma unroll
    for (int j = 0; j < kPatch; ++j) row[j] = j + kPatch == lane ? kRowLength : 0;
#pragma unroll
    for (int j = 0; j < kPatch; j += 4) {
      if (lane < kPatch)
        *reinterpret_cast<float4*>(row + j) = *reinterpret_cast<const float4*>(&lines[lane][j]);
    }
    float pivot = lines[0][0];
    __syncwarp();
#pragma unroll
    for (int j = 0; j < kPatch; ++j) {
      const float reciprocal = ptx::reciprocal(pivot);
      const float element = row[j] * ptx::reciprocal_root(pivot);
      const float multiplier = row[j] * reciprocal;
#pragma unroll
      for (int k = j + 1; k < kPatch; ++k) {
        const float below = __shfl_sync(kAllLanes, row[j], k);
        // Every lane works out the next pivot for itself, which takes a shuffle off the chain.
        if (k == j + 1) pivot = fmaf(-below * reciprocal, below, __shfl_sync(kAllLanes, row[k], k));
        row[k] = fmaf(-multiplier, below, row[k]);
      }
      lines[j][lane] = lane < j ? 0 : element;
    }
    __syncwarp();
  }
};

// The x for which x·factorᵀ = patch. An inverse loses accuracy as it grows; kRefine wins that back
// with one step of refinement, and only then asks for the factor.
template <bool kRefine, class GetFactor>
__device__ __forceinline__ Patch solve(const Patch& patch, const Split& inverse,
                                       const GetFactor& factor) {
  const Patch x = product(split(patch * (1 / kRowLength)), inverse);
  if (!kRefine || within(inverse.high, kMildGrowth)) return x;
  const Patch excess = product(split(x), factor()) - patch;
  return x - product(split(excess * (1 / kRowLength)), inverse);
}

// Warp w uses the first w patches of `left`.
template <int kWarps>
struct Strip {
  Patch left[kWarps - 1];
  Patch diagonal;

  template <bool kRagged>
  __device__ __forceinline__ void read(const Rows<kRagged>& rows, int warp) {
    diagonal = rows.read(rows.first);
#pragma unroll
    for (int k = 0; k < kWarps - 1; ++k) {
      if (k < warp) left[k] = rows.read(rows.first + (k - warp) * kPatch);
    }
  }

  template <bool kRagged>
  __device__ __forceinline__ void scale(const Rows<kRagged>& rows, int warp, const float* scales) {
    rows.scale(diagonal, scales + warp * kPatch);
#pragma unroll
    for (int k = 0; k < kWarps - 1; ++k) {
      if (k < warp) rows.scale(left[k], scales + k * kPatch);
    }
  }
};

template <int kWarps>
struct Square {
  Pivots pivots[kWarps];
  SharedSplit solved[kWarps];  // the column of patches in hand

  // Calls finished(k, patch, its split) for each patch left of the diagonal. When it returns, this
  // warp's patch of the diagonal is in pivots[warp].
  template <bool kRefine, class Finished>
  __device__ __forceinline__ void factor(Strip<kWarps>& strip, int warp, const Finished& finished) {
    // Each round of a barrier has fewer warps, all of which waited in the round before.
    constexpr int kInverted = 1;
    constexpr int kSolved = 2;
#pragma unroll
    for (int k = 0; k < kWarps - 1; ++k) {
      if (k >= warp) break;
      const int threads_below = 32 * (kWarps - 1 - k);
      ptx::barrier_wait<kInverted>(threads_below + 32);
      const Patch x = solve<kRefine>(strip.left[k], split(pivots[k].inverse()),
                                     [&] { return split(pivots[k].factor()); });
      const Split parts = split(x);
      subtract_product(strip.diagonal, parts, parts);
      solved[warp].put(parts);
      finished(k, x, parts);
      if (k + 1 == warp) {
        if (threads_below > 32) ptx::barrier_arrive<kSolved>(threads_below);
        break;
      }
      ptx::barrier_wait<kSolved>(threads_below);
#pragma unroll
      for (int m = k + 1; m < kWarps - 1; ++m) {
        if (m < warp) subtract_product(strip.left[m], parts, solved[m].get());
      }
    }
    pivots[warp].compute(strip.diagonal);
    if (warp + 1 < kWarps) ptx::barrier_arrive<kInverted>(32 * (kWarps - warp));
  }
};

}  // namespace cholesky
