//!POPCORN leaderboard dual_gemm_silu
// c = silu(A·B1ᵀ) ⊙ (A·B2ᵀ): a warp per element, decoding as it goes and summing in fp32.
#include <podium/dual_gemm_silu.h>

using podium::dual_gemm_silu::Args;

constexpr int kWarps = 8;

// Each run of 16 values shares one scale.
__device__ float decode(const podium::e2m1x2* codes, const podium::e4m3* scales, std::int64_t at) {
  return podium::e2m1_value(codes, at) * static_cast<float>(scales[at / 16]);
}

__global__ void multiply(Args args) {
  const std::int64_t element = std::int64_t{blockIdx.x} * kWarps + threadIdx.y;
  const std::int64_t a_row = element / args.n;
  const std::int64_t b_row = a_row / args.m * args.n + element % args.n;
  float gate = 0;
  float up = 0;
  for (std::int64_t p = threadIdx.x; p < args.k; p += 32) {
    const float a = decode(args.a, args.sfa, a_row * args.k + p);
    gate += a * decode(args.b1, args.sfb1, b_row * args.k + p);
    up += a * decode(args.b2, args.sfb2, b_row * args.k + p);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    gate += __shfl_xor_sync(~0U, gate, lanes);
    up += __shfl_xor_sync(~0U, up, lanes);
  }
  if (threadIdx.x == 0) args.c[element] = __float2half(gate / (1 + expf(-gate)) * up);
}

void custom_kernel(const Args& args) {
  multiply<<<args.l * args.m * args.n / kWarps, dim3(32, kWarps), 0, args.stream>>>(args);
}
