// One warp factors and inverts a patch of the diagonal in fp32. These patches, one after another,
// are the chain of pivots.
#pragma once

#include "../common/ptx_approximate.cuh"
#include "trsm.cuh"

namespace cholesky {

// A patch of the diagonal in shared memory.
struct Pivots {
  static constexpr int kStride = 2 * kPatch + 4;
  // Line j starts as row j of the patch, then of the identity. It ends as column j of the factor,
  // then row j of the inverse.
  alignas(16) float lines[kPatch][kStride];

  // Comes before compute(), and is apart from it so that it can be done off the chain of pivots.
  __device__ __forceinline__ void reset() {
    Patch::triangular(0, kRowLength).store(&lines[0][kPatch], kStride);
  }

  // Half of the warp takes a row of the patch each. The other half takes the rows of the identity,
  // which the same steps turn into the inverse.
  __device__ __forceinline__ void compute(const Patch& patch) {
    const int lane = lane_index();
    patch.store(&lines[0][0], kStride);
    __syncwarp();
    float pivot = lines[0][0];
    float diagonal = lines[lane % kPatch][lane % kPatch];
    alignas(16) float row[kPatch];
    copy_from(row, &lines[lane % kPatch][lane / kPatch * kPatch], 0);
    __syncwarp();
#pragma unroll
    for (int j = 0; j < kPatch; ++j) {
      const float inverse_root = ptx::reciprocal_root(pivot);
      const float element = row[j] * inverse_root;
      // The next two columns cannot wait for shared memory. Their shuffles carry unscaled values,
      // so they overlap the root, and every lane works out the next pivot for itself.
      constexpr int kNear = 2;
#pragma unroll
      for (int k = j + 1; k < kPatch; ++k) {
        if (k > j + kNear) break;
        const float below = __shfl_sync(kAllLanes, row[j], k) * inverse_root;
        if (k == j + 1) pivot = fmaf(-below, below, __shfl_sync(kAllLanes, diagonal, k));
        row[k] = fmaf(-element, below, row[k]);
      }
      diagonal = fmaf(-element, element, diagonal);  // rounds just as the same value in `row` does
      lines[j][lane] = element;
      __syncwarp();
      alignas(16) float column[kPatch];
      copy_from(column, lines[j], j + kNear + 1);
#pragma unroll
      for (int k = j + kNear + 1; k < kPatch; ++k) row[k] = fmaf(-element, column[k], row[k]);
    }
  }

  [[nodiscard]] __device__ __forceinline__ Split inverse() const {
    return split(Patch::load(&lines[0][kPatch], kStride));
  }

  [[nodiscard]] __device__ __forceinline__ Patch factor() const {
    const auto four = [&](int row) {
      const auto at = [&](int col) { return col <= row ? lines[col][row] : 0; };
      return float4{at(first_col()), at(first_col() + 1), at(first_col() + 2), at(first_col() + 3)};
    };
    return Patch::of_rows(four(top_row()), four(bottom_row()));
  }

  template <bool kSplit>
  [[nodiscard]] __device__ __forceinline__ Patch solve(const Unsolved& patch, Remedy remedy) const {
    return patch.solve<kSplit>([&] { return inverse(); }, remedy, [&] { return split(factor()); });
  }

  // Whether products of this kind may multiply by the inverse.
  template <bool kSplit>
  [[nodiscard]] __device__ __forceinline__ bool are_sound() const {
    return within(inverse().high, kSplit ? kMostGrowth : kMildGrowth);
  }

  // Rounding row j of l to fp16 leaves errors in l·lᵀ − a that add up to no more than about
  // 2⁻¹²·sqrt(n·e·a[j][j]), where e is what elimination took from a[j][j]. The residual may be
  // 20·n·eps·‖a‖. A dense matrix has a norm large enough; a sparse one that fills in may not.
  // Lane j brings a[j][j], and any row's magnitude stands for the norm.
  [[nodiscard]] __device__ __forceinline__ bool can_afford_rounding(float diagonal,
                                                                    float row_magnitude,
                                                                    int n) const {
    const int j = lane_index() % kPatch;
    const float root = lines[j][j];
    const float scale = scale_for(diagonal);
    const float inverse_of_scaled = ptx::reciprocal(diagonal * scale * scale);
    const float eliminated_share = 1 - root * root * inverse_of_scaled;
    const float norm_ratio = row_magnitude * scale * inverse_of_scaled * scale;
    const float allowance = 20 * FLT_EPSILON * 0x1p12F * fmaxf(norm_ratio, 1);
    return eliminated_share <= allowance * allowance * static_cast<float>(n);
  }

 private:
  // At least the values from `first` on.
  static __device__ __forceinline__ void copy_from(float (&to)[kPatch], const float* line,
                                                   int first) {
#pragma unroll
    for (int k = 0; k < kPatch; k += 4) {
      if (k + 4 > first)
        *reinterpret_cast<float4*>(to + k) = *reinterpret_cast<const float4*>(line + k);
    }
  }
};

}  // namespace cholesky
