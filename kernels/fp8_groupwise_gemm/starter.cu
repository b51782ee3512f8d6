//!POPCORN leaderboard fp8_groupwise_gemm
// c = a·bᵀ, a warp per element, with each 128-deep part of its sum multiplied by its two scales.
#include <podium/fp8_groupwise_gemm.h>

using podium::fp8_groupwise_gemm::Args;

constexpr int kWarps = 8;

__global__ void multiply(Args args) {
  const std::int64_t element = std::int64_t{blockIdx.x} * kWarps + threadIdx.y;
  const std::int64_t batch = element / (args.m * args.n);
  const std::int64_t i = element / args.n % args.m;
  const std::int64_t j = element % args.n;
  const std::int64_t depth = args.k / 128;
  const podium::e4m3* a = args.a + (batch * args.m + i) * args.k;
  const podium::e4m3* b = args.b + (batch * args.n + j) * args.k;
  const float* scales_a = args.scales_a + batch * depth * args.m + i;
  const float* scales_b = args.scales_b + (batch * ((args.n + 127) / 128) + j / 128) * depth;
  float sum = 0;
  for (std::int64_t p = threadIdx.x; p < args.k; p += 32) {
    sum += static_cast<float>(a[p]) * static_cast<float>(b[p]) * scales_a[p / 128 * args.m] *
           scales_b[p / 128];
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x == 0) args.c[element] = __float2bfloat16(sum);
}

void custom_kernel(const Args& args) {
  multiply<<<args.l * args.m * args.n / kWarps, dim3(32, kWarps), 0, args.stream>>>(args);
}
