// The triangular solve of one patch against a factored patch of the diagonal.
#pragma once

#include "scaling.cuh"

namespace cholesky {

// An inverse is kept times kRowLength, so its largest value measures how near its patch is to
// singular: about 1 for the identity, and at least sqrt(a[j][j] / pivot) / 2 for any pivot.
constexpr float kMildGrowth = 8;     // up to here, a product with the inverse is as good as a solve
constexpr float kMostGrowth = 2048;  // past here, a pivot is no larger than its rounding error

__device__ __forceinline__ bool is_mild(const Split& inverse) {
  return within(inverse.high, kMildGrowth);
}

// A patch as a lane sees it: four columns of its top row and of its bottom row.
struct LaneValues {
  float at[2][4];

  __device__ __forceinline__ explicit LaneValues(const Patch& patch)
      : at{{patch.left.x, patch.left.y, patch.right.x, patch.right.y},
           {patch.left.z, patch.left.w, patch.right.z, patch.right.w}} {}

  [[nodiscard]] __device__ __forceinline__ Patch patch() const {
    return Patch::of_rows({at[0][0], at[0][1], at[0][2], at[0][3]},
                          {at[1][0], at[1][1], at[1][2], at[1][3]});
  }

  // The element (first_col() + i, col), from the lane that holds it.
  [[nodiscard]] __device__ __forceinline__ float in_row_of_own_col(int i, int col) const {
    const int quad = lane_index() % 4 * 2 + i % 2;  // the inverse of row_at_position
    return __shfl_sync(kAllLanes, at[i / 2][col % 4], 4 * quad + col / 4);
  }
};

// Forward substitution in fp32: slow, but backward stable however near singular the factor is.
__device__ __forceinline__ Patch substitute(const Patch& patch, const Split& factor_parts) {
  const LaneValues factor(joined(factor_parts));
  LaneValues x(patch);
#pragma unroll
  for (int j = 0; j < kPatch; ++j) {
    float column[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) column[i] = factor.in_row_of_own_col(i, j);
#pragma unroll
    for (int row = 0; row < 2; ++row) {  // NOLINT(modernize-loop-convert): it must unroll
      const float solved = __shfl_sync(kAllLanes, x.at[row][j % 4] / column[j % 4], j / 4, 4);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (first_col() + i == j) x.at[row][i] = solved;
        if (first_col() + i > j) x.at[row][i] -= solved * column[i];
      }
    }
  }
  return x.patch();
}

// A patch that is ready to be solved, so that the least is left to do when the inverse comes.
struct Unsolved {
  Patch patch;
  Split parts;

  __device__ __forceinline__ explicit Unsolved(const Patch& values)
      : patch(values), parts(split(values * (1 / kRowLength))) {}

  // The x for which x·factorᵀ = patch, if the inverse is mild.
  template <bool kSplit>
  [[nodiscard]] __device__ __forceinline__ Patch times(const Split& inverse) const {
    if constexpr (kSplit) {
      return product(parts, inverse);
    } else {
      // The result will be rounded, so the terms may come in the order in which they are ready.
      Patch x{};
      add_product(x, parts.high, inverse.high);
      add_product(x, parts.high, inverse.low);
      add_product(x, parts.low, inverse.high);
      return x;
    }
  }

  // The same for any inverse. One loses accuracy as it grows; split products win that back with a
  // step of refinement, and only then ask for the factor.
  template <bool kSplit, class GetInverse, class GetFactor>
  [[nodiscard]] __device__ __forceinline__ Patch solve(const GetInverse& inverse, Remedy remedy,
                                                       const GetFactor& factor) const {
    const Split operand = inverse();
    const Patch x = times<kSplit>(operand);
    if (!kSplit || is_mild(operand)) return x;
    if (remedy.substitutes) return substitute(patch, factor());
    const Patch excess = product(split(x), factor()) - patch;
    __syncwarp();  // has the inverse read again, which spares the usual path its registers
    return x - Unsolved(excess).times<true>(inverse());
  }
};

}  // namespace cholesky
