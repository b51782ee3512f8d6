// Pivots for plain products, which try newton.cuh first and eliminate only where that fails.
#pragma once

#include "newton.cuh"
#include "pivots.cuh"

namespace cholesky {

class IteratedPivots : Pivots {
 public:
  using Pivots::can_afford_rounding;
  using Pivots::factor;

  // Both halves of the patch must hold its values. Calls inverted() as soon as a barrier would let
  // other warps solve(). Only this warp may read factor().
  template <class Inverted>
  __device__ __forceinline__ void compute(const Patch& patch, const newton::Masks& masks,
                                          float tolerance, const Inverted& inverted) {
    if (!newton::invert(patch, masks, tolerance, inverse_)) eliminate(patch);
    __syncwarp();
    inverted();
    // The inverse times the patch is the factor's transpose.
    product(inverse(), Unsolved(patch).parts).store(lines[0], kStride);
    __syncwarp();
  }

  [[nodiscard]] __device__ __forceinline__ Split inverse() const { return inverse_.get(); }

  template <bool kSplit>
  [[nodiscard]] __device__ __forceinline__ Patch solve(const Unsolved& patch,
                                                       Remedy /*remedy*/) const {
    static_assert(!kSplit);
    return patch.times<kSplit>(inverse());
  }

  template <bool kSplit>
  [[nodiscard]] __device__ __forceinline__ bool are_sound() const {
    return is_mild(inverse());
  }

 private:
  // Out of line, so that the usual path has no long jump for the instruction cache to miss.
  __device__ __noinline__ void eliminate(Patch patch) {
    reset();
    Pivots::compute(patch);
    inverse_.put(Pivots::inverse());
  }

  Shared<Split> inverse_;
};

}  // namespace cholesky
