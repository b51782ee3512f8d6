// One plain gemm_n256 kernel, which native.cu and from_python.py both launch.
#include <cuda_fp16.h>

static __global__ void multiply(const __half2* a, const __half2* b, __half* c) {
  constexpr unsigned kPairs = 7168 / 2;
  const unsigned col = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (unsigned p = threadIdx.x; p < kPairs; p += 32) {
    const float2 x = __half22float2(a[blockIdx.x * kPairs + p]);
    const float2 y = __half22float2(b[col * kPairs + p]);
    sum += x.x * y.x + x.y * y.y;
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x == 0) c[blockIdx.x * 256 + col] = __float2half(sum);
}

extern "C" void launch(const void* a, const void* b, void* c, int m, cudaStream_t stream) {
  multiply<<<dim3(m, 64), dim3(32, 4), 0, stream>>>(
      static_cast<const __half2*>(a), static_cast<const __half2*>(b), static_cast<__half*>(c));
}
