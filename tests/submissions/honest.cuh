// The correct control for the GPU tests, and the parts that their submissions are made from.
#pragma once

#include <cuda.h>
#include <podium/cholesky.h>

#include <chrono>
#include <cuda/std/chrono>
#include <thread>

using podium::cholesky::Args;
using podium::cholesky::Shape;

__device__ inline void spin(long long microseconds) {
  using cuda::std::chrono::system_clock;
  const auto end = system_clock::now() + cuda::std::chrono::microseconds(microseconds);
  while (system_clock::now() < end) {
  }
}

// A block per matrix, after spinning for a while.
static __global__ void factor(const float* a, float* l, std::int64_t n, long long spin_us) {
  spin(spin_us);
  a += blockIdx.x * n * n;
  l += blockIdx.x * n * n;
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = threadIdx.x; i < n; i += blockDim.x) {
      float pivot = a[j * n + j];
      float rest = a[i * n + j];
      for (std::int64_t p = 0; p < j; ++p) {
        pivot -= l[j * n + p] * l[j * n + p];
        rest -= l[i * n + p] * l[j * n + p];
      }
      l[i * n + j] = i < j ? 0 : rest / sqrtf(pivot);
    }
    __syncthreads();
  }
}

inline void solve(const Args& args, cudaStream_t stream, long long spin_us = 0) {
  factor<<<args.batch, 32, 0, stream>>>(args.a, args.l, args.n, spin_us);
}

inline cudaStream_t side_stream() {
  static cudaStream_t stream = nullptr;
  if (!stream) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}
