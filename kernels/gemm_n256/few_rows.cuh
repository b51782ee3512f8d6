// Up to four rows. The time is one trip to memory for b, so every multiprocessor takes two whole
// rows of b, asks for all of its bytes at once, and needs nothing from any other.
//
// A 4×2 result would leave most of a 16×8 tensor-core tile idle, so each row is folded: four
// neighbouring 32-deep runs of it act as four rows. Of the tile's sums, those whose two runs lie
// at the same depth are the parts of the answer.
#pragma once

#include "../common/launch.cuh"
#include "../common/ptx_memory.cuh"
#include "../common/ptx_mma.cuh"
#include "shape.cuh"

namespace gemm_n256::few_rows {

constexpr int kMostRows = 4;
constexpr int kCols = 2;
constexpr int kFolds = 4;
constexpr int kStepDepth = 32 * kFolds;

template <int kWarps>
__global__ __launch_bounds__(32 * kWarps, 1) void multiply(const __half* a, const __half* b,
                                                           __half* c, int m) {
  constexpr int kSteps = kK / kStepDepth / kWarps;
  static_assert(kSteps * kStepDepth * kWarps == kK);
  __shared__ float parts[kWarps][kMostRows * kCols * kFolds];

  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  const int row = static_cast<int>(lane / 16);
  const unsigned offset = row * kK + warp * kSteps * kStepDepth + lane % 16 * 8;
  uint4 weights[kSteps];
  uint4 top[kSteps];
  uint4 bottom[kSteps];
#pragma unroll
  for (int s = 0; s < kSteps; ++s)
    weights[s] = ptx::load_once(b + (blockIdx.x * kCols * kK + offset) + s * kStepDepth);
#pragma unroll
  for (int s = 0; s < kSteps; ++s) {
    top[s] = ptx::load_once(a + offset + s * kStepDepth, row < m);
    bottom[s] = ptx::load_once(a + offset + (2 * kK + s * kStepDepth), row + 2 < m);
  }
  float4 sums{};
#pragma unroll
  for (int s = 0; s < kSteps; ++s) ptx::mma_f16(sums, top[s], bottom[s], weights[s]);

  const unsigned fold = lane / 4 % kFolds;
  if (fold / 2 == lane % 2) {
    const unsigned at = (row * kCols + lane % 4 / 2) * kFolds + fold;
    parts[warp][at] = fold % 2 == 0 ? sums.x : sums.y;
    parts[warp][at + 2 * kCols * kFolds] = fold % 2 == 0 ? sums.z : sums.w;
  }
  __syncthreads();
  if (warp != 0) return;
  float total = 0;
#pragma unroll
  for (const auto& part : parts) total += part[lane];
  total += __shfl_xor_sync(~0U, total, 1);
  total += __shfl_xor_sync(~0U, total, 2);
  const int result_row = static_cast<int>(lane) / (kCols * kFolds);
  if (lane % kFolds == 0 && result_row < m)
    c[result_row * kN + blockIdx.x * kCols + lane / kFolds % kCols] = __float2half(total);
}

template <int kWarps>
void launch(const Args& args) {
  multiply<kWarps><<<kN / kCols, 32 * kWarps, 0, args.stream>>>(args.a, args.b, args.c,
                                                                static_cast<int>(args.m));
}

}  // namespace gemm_n256::few_rows
