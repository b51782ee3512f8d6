// Factors a square that a block holds in registers, a strip of 16 rows to each warp.
//
// The chain of pivots passes from warp to warp. Each factors and inverts its own patch of the
// diagonal in fp32. The warps below multiply by that inverse in place of a triangular solve, and
// the first of them can then take up the chain at once, while the others update their strips.
#pragma once

#include <type_traits>

#include "../common/ptx_signal.cuh"
#include "iterated_pivots.cuh"
#include "products.cuh"

namespace cholesky {

// Warp w uses the first w patches of `left`.
template <int kWarps>
struct Strip {
  Patch left[kWarps - 1];
  Patch diagonal;

  template <Fit kFit>
  __device__ __forceinline__ void read(const Rows<kFit>& rows, int warp) {
    diagonal = rows.read(rows.first);
#pragma unroll
    for (int k = 0; k < kWarps - 1; ++k) {
      if (k < warp) left[k] = rows.read(rows.first - warp * kPatch, k);
    }
  }

  template <Fit kFit>
  __device__ __forceinline__ void scale(const Rows<kFit>& rows, int warp, const float* scales) {
    rows.scale(diagonal, scales + warp * kPatch);
#pragma unroll
    for (int k = 0; k < kWarps - 1; ++k) {
      if (k < warp) rows.scale(left[k], scales + k * kPatch);
    }
  }
};

// Code that a warp passes through once is slow if it has long jumps, for each misses the
// instruction cache. kRolled keeps the loop that has them, and pays for that in moves between
// registers.
template <int kWarps, class Products, bool kRolled>
struct Square {
  static constexpr bool kSplit = Products::kSplit;

  std::conditional_t<Products::kIterates, IteratedPivots, Pivots> pivots[kWarps];
  Shared<Operand<kSplit>> solved[kWarps];  // the column of patches in hand

  // Solves the strip's patches to the left of the diagonal, and calls
  // finished(k, patch, operand) with each. The caller then computes pivots[warp].
  template <class Finished>
  __device__ __forceinline__ void solve(Strip<kWarps>& strip, int warp, Remedy remedy,
                                        const Finished& finished) {
#pragma unroll(kRolled ? 1 : kWarps)
    for (int k = 0; k < kWarps - 1; ++k) {
      if (k == warp) break;
      const int threads_below = 32 * (kWarps - 1 - k);
      const Unsolved unsolved(strip.left[0]);
      ptx::barrier_wait<kInverted>(threads_below + 32);
      const Patch patch = pivots[k].template solve<kSplit>(unsolved, remedy);
      const Operand<kSplit> parts = operand<kSplit>(patch);
      subtract_product(strip.diagonal, parts, parts);
      if (k + 2 < kWarps) solved[warp].put(parts);
      finished(k, patch, parts);
      if (k + 1 == warp || k + 2 == kWarps) break;
      ptx::barrier_wait<kSolved>(threads_below);
      // The patches move down a place, so that the next to be solved is always the first.
#pragma unroll
      for (int m = 1; m < kWarps - 1; ++m) {
        strip.left[m - 1] = strip.left[m];
        if (k + m < kWarps - 1 && (m == 1 || k + m < warp))
          subtract_product(strip.left[m - 1], parts, solved[k + m].get());
      }
    }
    if (warp > 0 && warp + 1 < kWarps) ptx::barrier_arrive<kSolved>(32 * (kWarps - warp));
  }

  // Follows once pivots[warp] has its inverse, and lets the warps below go on. If kWaits, this warp
  // goes on only when they have all come.
  template <bool kWaits>
  __device__ __forceinline__ void hand_on(int warp) const {
    if (warp + 1 == kWarps) return;
    if constexpr (kWaits) {
      ptx::barrier_wait<kInverted>(32 * (kWarps - warp));
    } else {
      ptx::barrier_arrive<kInverted>(32 * (kWarps - warp));
    }
  }

 private:
  // Each round of a barrier has fewer warps, all of which waited in the round before.
  static constexpr int kInverted = 1;
  static constexpr int kSolved = 2;
};

}  // namespace cholesky
