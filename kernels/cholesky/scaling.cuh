// fp16 has little range, so the tensor-core regimes factor S·a·S. The diagonal matrix S holds
// powers of two, which round nothing, and brings every row of the factor to a length of 1 to 2
// times kRowLength whatever the scale or grading of a.
#pragma once

#include "last_resort.cuh"
#include "patch_column.cuh"

namespace cholesky {

constexpr int kRowLengthExponent = 12;
constexpr float kRowLength = 1 << kRowLengthExponent;

__device__ __forceinline__ float scale_for(float diagonal) {
  const unsigned half_exponent = ((__float_as_uint(diagonal) >> 23 & 255) + 1) / 2;  // biased by 64
  return __uint_as_float((127 + 64 + kRowLengthExponent - half_exponent) << 23);
}

__device__ __forceinline__ float inverse_of_scale(float scale) {
  return __uint_as_float((254U << 23) - __float_as_uint(scale));
}

// The 16 rows of a matrix that one warp reads and writes, by patches.
template <Fit kFit>
struct Rows {
  Matrix<kFit> matrix;
  int first;
  float top_scale;
  float bottom_scale;

  __device__ __forceinline__ Rows(const Matrix<kFit>& whole, int first_row)
      : matrix(whole),
        first(first_row),
        top_scale(scale_for(whole.at(first_row + top_row(), first_row + top_row()))),
        bottom_scale(scale_for(whole.at(first_row + bottom_row(), first_row + bottom_row()))) {}

  // With the scales of all rows at hand.
  __device__ __forceinline__ Rows(const Matrix<kFit>& whole, int first_row, const float* scales)
      : matrix(whole),
        first(first_row),
        top_scale(scales[first_row + top_row()]),
        bottom_scale(scales[first_row + bottom_row()]) {}

  // Patch k from this column on. Reading is apart from scaling so that all of a warp's loads can be
  // in flight at once.
  [[nodiscard]] __device__ __forceinline__ Patch read(int col, int k = 0) const {
    return Patch::of_rows(matrix.four_at(first + top_row(), col + first_col(), k * kPatch),
                          matrix.four_at(first + bottom_row(), col + first_col(), k * kPatch));
  }

  __device__ __forceinline__ void scale(Patch& patch, const float* col_scales) const {
    const float4 cols = *reinterpret_cast<const float4*>(col_scales + first_col());
    patch = Patch::of_rows(patch.top() * top_scale * cols, patch.bottom() * bottom_scale * cols);
  }

  // Applies kShift to these rows' patch of the diagonal, before it is scaled.
  __device__ __forceinline__ void shift(Patch& diagonal, Remedy remedy) const {
    const auto raised = [&](float4 values, int row) {
      const float by = kShift * matrix.template row_magnitude<4>(first + row, remedy.is_symmetric);
      const int at = row - first_col();
      return float4{values.x + (at == 0 ? by : 0), values.y + (at == 1 ? by : 0),
                    values.z + (at == 2 ? by : 0), values.w + (at == 3 ? by : 0)};
    };
    const float4 top = raised(diagonal.top(), top_row());
    diagonal = Patch::of_rows(top, raised(diagonal.bottom(), bottom_row()));
  }

  [[nodiscard]] __device__ __forceinline__ Patch unscaled(const Patch& scaled) const {
    return Patch::of_rows(scaled.top() * inverse_of_scale(top_scale),
                          scaled.bottom() * inverse_of_scale(bottom_scale));
  }

  __device__ __forceinline__ void write(int col, int k, const Patch& scaled) const {
    const Patch patch = unscaled(scaled);
    store(col, k, patch.top(), patch.bottom());
  }

  __device__ __forceinline__ void write_zeros(int col, int k) const {
    if constexpr (kFit == Fit::kRagged) {
      PatchColumn{}.store(matrix, first, col, k * kPatch);
    } else {
      store(col, k, {}, {});
    }
  }

 private:
  __device__ __forceinline__ void store(int col, int k, float4 top, float4 bottom) const {
    if constexpr (kFit == Fit::kRagged) {
      PatchColumn::of_rows(top, bottom).store(matrix, first, col, k * kPatch);
    } else {
      matrix.store_four(first + top_row(), col + first_col(), top, k * kPatch);
      matrix.store_four(first + bottom_row(), col + first_col(), bottom, k * kPatch);
    }
  }
};

}  // namespace cholesky
