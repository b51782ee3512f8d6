// The inverse factor of a patch by iteration on the tensor cores, to about fp16's accuracy.
//
// Sixteen pivots in a row cost sixteen square roots, each waiting for the one before. A patch whose
// diagonal dominates needs fewer steps than that: a few Jacobi sweeps bring a lower triangular w
// near to w·a·wᵀ = 1, and Newton's method finishes. Its residual says whether that worked.
#pragma once

#include <algorithm>
#include <cmath>

#include "../common/pipeline.cuh"
#include "../common/ptx_approximate.cuh"
#include "../common/ptx_mma_half.cuh"
#include "scaling.cuh"

namespace cholesky::newton {

constexpr int kSweeps = 3;  // each costs a sixth of a step
constexpr int kMostSteps = 3;
constexpr float kMostResidual = 0.125F;  // from further away, the pivots are quicker

// A step from a residual with no element above r leaves one whose norm is at most 250·r². The
// tolerance holds that to 8·n·eps, of the 20·n·eps that the gate allows a matrix of n rows.
inline float tolerance_for(std::int64_t n) {
  return std::sqrt(static_cast<float>(std::min<std::int64_t>(n, 4096))) * 0x1p-14F;
}

// x·y + z, element by element.
__device__ __forceinline__ Halves multiply_add(const Halves& x, const Halves& y, const Halves& z) {
  const auto pair = [](unsigned a, unsigned b, unsigned c) {
    using common::same_bits;
    return same_bits<unsigned>(
        __hfma2(same_bits<__half2>(a), same_bits<__half2>(b), same_bits<__half2>(c)));
  };
  return {{pair(x.top.x, y.top.x, z.top.x), pair(x.top.y, y.top.y, z.top.y)},
          {pair(x.bottom.x, y.bottom.x, z.bottom.x), pair(x.bottom.y, y.bottom.y, z.bottom.y)}};
}

__device__ __forceinline__ Halves everywhere(float value) {
  const float4 four{value, value, value, value};
  return operand<false>({four, four});
}

// x·yᵀ
__device__ __forceinline__ Halves rounded_product(const Halves& x, const Halves& y) {
  const uint2 left = ptx::mma_to_f16(x.top, x.bottom, y.top);
  const uint2 right = ptx::mma_to_f16(x.top, x.bottom, y.bottom);
  return {{left.x, right.x}, {left.y, right.y}};
}

// The inverse square roots of a patch's diagonal, for a lane's rows and columns.
struct InverseRoots {
  float top;
  float bottom;
  float4 cols;

  __device__ __forceinline__ explicit InverseRoots(const Patch& patch) {
    // Two lanes in eight hold the diagonal of their rows, and the others' roots go unread.
    const int quad = lane_index() / 4;
    const float of_top = ptx::reciprocal_root(quad % 2 == 0 ? patch.left.x : patch.left.y);
    const float of_bottom = ptx::reciprocal_root(quad % 2 == 0 ? patch.right.z : patch.right.w);
    const int row_holder = 4 * quad + quad / 2;
    const int col_holder = 9 * (lane_index() % 4);
    cols = {__shfl_sync(kAllLanes, of_top, col_holder),
            __shfl_sync(kAllLanes, of_top, col_holder + 4),
            __shfl_sync(kAllLanes, of_bottom, col_holder),
            __shfl_sync(kAllLanes, of_bottom, col_holder + 4)};
    top = __shfl_sync(kAllLanes, of_top, row_holder);
    bottom = __shfl_sync(kAllLanes, of_bottom, row_holder);
  }
};

// The iteration's constants. One warp makes them for the block, ahead of a barrier.
struct Masks {
  Halves identity[32];
  Halves lower[32];  // -1 below the diagonal and -1/2 on it

  __device__ __forceinline__ void fill() {
    identity[lane_index()] = operand<false>(Patch::triangular(0, 1));
    lower[lane_index()] = operand<false>(Patch::triangular(-1, -0.5F));
  }
};

// Finds the inverse of a symmetric patch's factor, times kRowLength, or returns false.
__device__ __forceinline__ bool invert(const Patch& patch, const Masks& masks, float tolerance,
                                       Shared<Split>& inverse) {
  const InverseRoots roots(patch);
  const Halves identity = masks.identity[lane_index()];
  const Halves lower = masks.lower[lane_index()];
  const Halves unit = operand<false>(Patch::of_rows(patch.top() * roots.cols * roots.top,
                                                    patch.bottom() * roots.cols * roots.bottom));
  const Halves off_diagonal = multiply_add(identity, everywhere(-1), unit);

  const float4 col_scales = roots.cols * kRowLength;
  const Split scales = split(Patch::of_rows(col_scales, col_scales));

  const float most_offset = fminf(256 * tolerance, 0.5F);

  Halves w = multiply_add(off_diagonal, lower, identity);
  Halves excess = rounded_product(w, off_diagonal);  // w·a − w
#pragma unroll
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    w = multiply_add(excess, lower, identity);
    excess = rounded_product(w, off_diagonal);
  }

#pragma unroll 1
  for (int step = 0; step < kMostSteps; ++step) {
    // The identity is kept apart from every sum, since fp16 would round away what is added to it.
    const Halves offset = multiply_add(identity, everywhere(-1), w);
    const Halves transposed = rounded_product(identity, w);
    const Halves residual = rounded_product(multiply_add(excess, everywhere(1), offset), w);
    const Halves own_share = multiply_add(offset, multiply_add(identity, lower, {}), {});
    const Halves correction = multiply_add(residual, lower, own_share);
    const Halves change = rounded_product(correction, transposed);
    // The residual shows neither its own rounding, which grows with w, nor the diagonal's sign.
    const bool converged = __all_sync(
        kAllLanes, lane_is_within(correction, tolerance) & lane_is_within(offset, most_offset));
    const Halves high = multiply_add(w, scales.high, {});
    const Halves lost = multiply_add(w, scales.high, multiply_add(high, everywhere(-1), {}));
    inverse.put({high, multiply_add(change, scales.high, multiply_add(w, scales.low, lost))});
    if (converged) return true;
    if (!within(correction, kMostResidual) || !within(offset, most_offset)) break;
    w = multiply_add(change, everywhere(1), w);
    excess = rounded_product(w, off_diagonal);
  }
  return false;
}

}  // namespace cholesky::newton
