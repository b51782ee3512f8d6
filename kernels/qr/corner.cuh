// Householder's method on up to 32×32 values, by one warp in plain fp32: a whole small matrix, or
// the corner that is left of a larger one. A lane has a column, so no sum passes between lanes.
//
// Registers cannot be indexed, so each step moves every column up by one. The pivot row is then
// always the first, and the step finishes and stores that row of h.
#pragma once

#include "householder.cuh"

namespace qr {

// Steps use the two in turn, so that one barrier a step is enough.
struct PivotColumns {
  float4 at[2][kWidth / 4];
};

// kGroup steps share their code. Smaller groups skip more finished rows, and unrolling hides some
// latency, but code that runs only once is slow to fetch.
template <int kGroup, int kUnroll>
class Corner {
 public:
  // Where the results go.
  struct Target {
    float* h;
    float* tau;
    int stride;
    int rows;
    int cols;
  };

  float column[kWidth];  // scaled by scale_for(), and zero outside the matrix

  __device__ __forceinline__ void factor(float unscale, const Target& to, PivotColumns& pivots) {
    factor_ = unscale;
    next_value_ = to.h + lane();
    factor_from<kWidth>(to, pivots);
    if (lane() < min(to.rows, to.cols)) to.tau[lane()] = tau_;
  }

 private:
  // Takes the steps that have at most kRows rows left.
  template <int kRows>
  __device__ __forceinline__ void factor_from(const Target& to, PivotColumns& pivots) {
#pragma unroll kUnroll
    for (int step = max(to.rows - kRows, 0); step < to.rows - kRows + kGroup; ++step) {
      const float value = reflect<kRows>(step, pivots);
      if (lane() < to.cols) *next_value_ = value;
      next_value_ += to.stride;
    }
    if constexpr (kRows > kGroup) factor_from<kRows - kGroup>(to, pivots);
  }

  // Returns the lane's value in this row of h.
  template <int kRows>
  __device__ __forceinline__ float reflect(int step, PivotColumns& pivots) {
#pragma unroll
    for (int i = 0; i < kRows; i += 4) {
      if (lane() == step)
        pivots.at[step & 1][i / 4] = {column[i], column[i + 1], column[i + 2], column[i + 3]};
    }
    // Every lane works as if it had the pivot, so the scalars need not wait for shared memory.
    const float top = column[0];
    const Reflection ours(top, times_tail<kRows>(column));
    __syncwarp();
    float x[kRows];
#pragma unroll
    for (int i = 0; i < kRows; i += 4) {
      const float4 four = pivots.at[step & 1][i / 4];
      x[i] = four.x;
      x[i + 1] = four.y;
      x[i + 2] = four.z;
      x[i + 3] = four.w;
    }
    const float inverse = __shfl_sync(kAllLanes, ours.inverse, step);
    const float head = __shfl_sync(kAllLanes, ours.head, step);
    const float to_v = __shfl_sync(kAllLanes, ours.to_v, step);
    const float weight = (top + times_tail<kRows>(x) * to_v) * (lane() > step ? -inverse : 0);
#pragma unroll
    for (int i = 1; i < kRows; ++i) column[i - 1] = column[i] + weight * x[i];
    column[kRows - 1] = 0;

    const Reflector reflector = ours.reflector();
    const bool is_pivot = lane() == step;
    const float value = factor_ * (is_pivot ? reflector.beta : top + weight * head);
    factor_ = is_pivot ? reflector.to_v : factor_;
    tau_ = is_pivot ? reflector.tau : tau_;
    return value;
  }

  template <int kRows>
  [[nodiscard]] __device__ __forceinline__ float times_tail(const float* x) const {
    float parts[4]{};
#pragma unroll
    for (int i = 1; i < kRows; ++i) parts[i % 4] += x[i] * column[i];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }

  float* next_value_ = nullptr;
  float factor_ = 0;  // takes the column to R down to the diagonal, and then to its reflector
  float tau_ = 0;
};

}  // namespace qr
