// A ragged matrix is written an element at a time. In a patch's own order each such store would
// fill a quarter of every sector that it touches, so the lanes first trade rows for columns.
#pragma once

#include "patch.cuh"

namespace cholesky {

// One column of a patch's upper eight rows, or in the warp's second half, of its lower eight.
struct PatchColumn {
  static constexpr int kRows = 8;
  float values[kRows];

  // Every lane calls this.
  static __device__ __forceinline__ PatchColumn of_rows(float4 top, float4 bottom) {
    top = transposed(top);
    bottom = transposed(bottom);
    return {{top.x, top.y, bottom.x, bottom.y, top.z, top.w, bottom.z, bottom.w}};
  }

  // To the patch whose corner is here. For `beyond`, see Matrix::four_at.
  __device__ __forceinline__ void store(const Matrix<Fit::kRagged>& matrix, int row, int col,
                                        int beyond) const {
    row += lane_index() / kPatch * kRows;
    col += first_col() + lane_index() / 4 % 4;
    float* const to = matrix.l + (std::int64_t{row} * matrix.n + col) + beyond;
    const int rows = col + beyond < matrix.n ? matrix.n - row : 0;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (i < rows) to[static_cast<unsigned>(i * matrix.n)] = values[i];  // a signed offset spills
    }
  }

 private:
  // Among the four lanes of a half warp that hold the same columns.
  static __device__ __forceinline__ float4 transposed(float4 v) {
    const auto trade = [](float& low, float& high, int lane_bit) {
      const bool keeps_high = (lane_index() & lane_bit) != 0;
      const float got = __shfl_xor_sync(kAllLanes, keeps_high ? low : high, lane_bit);
      low = keeps_high ? got : low;
      high = keeps_high ? high : got;
    };
    trade(v.x, v.y, 4);
    trade(v.z, v.w, 4);
    trade(v.x, v.z, 8);
    trade(v.y, v.w, 8);
    return v;
  }
};

}  // namespace cholesky
