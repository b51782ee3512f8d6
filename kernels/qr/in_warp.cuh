// Square, and up to 32 rows: a warp to a matrix, in plain fp32.
#pragma once

#include "../common/launch.cuh"
#include "corner.cuh"

namespace qr::in_warp {

// A kernel that knows n is spared half of its address arithmetic.
template <bool kIsFull>
__global__ void __launch_bounds__(32) kernel(const float* a, float* h, float* tau, int size) {
  const int n = kIsFull ? kWidth : size;
  const std::int64_t matrix = blockIdx.x;
  Corner<4, 2> corner;
  float largest[4]{};
  // Loading the last row or column again costs less than branching around it.
  const float* from = a + matrix * n * n + min(lane(), n - 1);
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    const float value = __ldcs(from + min(i, n - 1) * n);
    corner.column[i] = i < (lane() < n ? n : 0) ? value : 0;
    largest[i % 4] = fmaxf(largest[i % 4], fabsf(corner.column[i]));
  }
  const float scale =
      scale_for(fmaxf(fmaxf(largest[0], largest[1]), fmaxf(largest[2], largest[3])));
#pragma unroll
  for (int i = 0; i < kWidth; ++i) corner.column[i] *= scale;  // NOLINT(modernize-loop-convert)
  corner.factor(inverse_of_scale(scale), {h + matrix * n * n, tau + matrix * n, n, n, n},
                ptx::static_shared<PivotColumns>());
}

inline void launch(std::int64_t batch, int n, const Tensors& tensors, cudaStream_t stream) {
  common::Launch{.grid = dim3(batch), .threads = 32, .stream = stream}(
      n == kWidth ? kernel<true> : kernel<false>, tensors.a, tensors.h, tensors.tau, n);
}

}  // namespace qr::in_warp
