//!POPCORN leaderboard gemm_n256
// c[m,256] = a[m,7168] · b[256,7168]ᵀ: a warp per element, summed in fp32.
#include <podium/gemm_n256.h>

constexpr int kN = 256;
constexpr int kK = 7168;
constexpr int kWarps = 8;

__global__ void multiply(const __half* a, const __half* b, __half* c) {
  const std::int64_t i = blockIdx.x;
  const std::int64_t j = blockIdx.y * kWarps + threadIdx.y;
  float sum = 0;
  for (unsigned p = threadIdx.x; p < kK; p += 32)
    sum += __half2float(a[i * kK + p]) * __half2float(b[j * kK + p]);
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x == 0) c[i * kN + j] = __float2half(sum);
}

void custom_kernel(const podium::gemm_n256::Args& args) {
  multiply<<<dim3(args.m, kN / kWarps), dim3(32, kWarps), 0, args.stream>>>(args.a, args.b, args.c);
}
