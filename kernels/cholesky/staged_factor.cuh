// A ragged matrix's rows begin anywhere in a sector, so a patch's stores would each fill a part of
// many. Instead a block gathers the whole factor in shared memory, as it is to lie in l, and writes
// it out in order, 16 bytes at a time.
#pragma once

#include "scaling.cuh"

namespace cholesky {

// Every thread calls begin() and finish(). A barrier lies between each and any put().
template <int kWarps>
class StagedFactor {
 public:
  __device__ __forceinline__ void begin(const Rows<Fit::kRagged>& rows, int /*warp*/) {
    const int count = (skew(rows.matrix) + rows.matrix.n * rows.matrix.n + 3) / 4;
    for (int i = static_cast<int>(threadIdx.x); i < count; i += kThreads) words_[i] = {};
  }

  __device__ __forceinline__ void put(const Rows<Fit::kRagged>& rows, int k, const Patch& scaled) {
    const Patch patch = rows.unscaled(scaled);
    put_four(rows.matrix, rows.first + top_row(), k * kPatch + first_col(), patch.top());
    put_four(rows.matrix, rows.first + bottom_row(), k * kPatch + first_col(), patch.bottom());
  }

  __device__ __forceinline__ void finish(const Matrix<Fit::kRagged>& matrix) {
    const int thread = static_cast<int>(threadIdx.x);
    const int head = -skew(matrix) & 3;  // the elements before the first whole word
    const int whole = (matrix.n * matrix.n - head) / 4;
    const auto* from = reinterpret_cast<const float4*>(elements(matrix) + head);
    auto* to = reinterpret_cast<float4*>(matrix.l + head);
#pragma unroll 4
    for (int i = thread; i < whole; i += kThreads) ptx::store_streaming(to + i, from[i]);
    const int loose = thread < head ? thread : thread + 4 * whole;
    if (loose < matrix.n * matrix.n) matrix.l[loose] = elements(matrix)[loose];
  }

 private:
  static constexpr int kThreads = 32 * kWarps;
  static constexpr int kSize = kWarps * kPatch;  // n is less, which leaves room for the skew

  // In elements, from a 16-byte boundary to the factor, in either memory.
  static __device__ __forceinline__ int skew(const Matrix<Fit::kRagged>& matrix) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(matrix.l) / sizeof(float) % 4);
  }

  __device__ __forceinline__ float* elements(const Matrix<Fit::kRagged>& matrix) {
    return reinterpret_cast<float*>(words_) + skew(matrix);
  }

  __device__ __forceinline__ void put_four(const Matrix<Fit::kRagged>& matrix, int row, int col,
                                           float4 values) {
    const int columns = row < matrix.n ? matrix.n - col : 0;
    float* const to = elements(matrix) + (row * matrix.n + col);
    if (columns > 0) to[0] = values.x;
    if (columns > 1) to[1] = values.y;
    if (columns > 2) to[2] = values.z;
    if (columns > 3) to[3] = values.w;
  }

  float4 words_[kSize * (kSize - 1) / 4];
};

}  // namespace cholesky
