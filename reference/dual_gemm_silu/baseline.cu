//!POPCORN leaderboard dual_gemm_silu
// Expands the operands to fp16, which is exact, and has cuBLASLt multiply A by B1 and B2 stacked.
// The products stay in fp32 until after the SiLU.
#include <podium/dual_gemm_silu.h>

#include "../vendor/matmul.cuh"

using namespace vendor;

namespace {

std::unique_ptr<Matmul> matmul;

// A thread turns one 32-bit word of codes into eight values.
__global__ void expand(const podium::e2m1x2* codes, const podium::e4m3* scales, __half* values,
                       Index count) {
  for (Index i = first_index(); i < count / 8; i += index_step()) {
    const unsigned word = reinterpret_cast<const unsigned*>(codes)[i];
    const auto scale = static_cast<float>(scales[i / 2]);
    alignas(16) __half eight[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const auto code = static_cast<podium::e2m1x2>(word >> (4 * j));
      eight[j] = __float2half(podium::e2m1_value(&code, 0) * scale);
    }
    reinterpret_cast<uint4*>(values)[i] = *reinterpret_cast<const uint4*>(eight);
  }
}

__global__ void silu_and_multiply(const float2* products, __half2* c, Index m, Index pairs) {
  for (Index i = first_index(); i < m * pairs; i += index_step()) {
    const Index at = i + i / pairs * pairs;
    const float2 gate = products[at];
    const float2 up = products[at + pairs];
    c[i] =
        __floats2half2_rn(gate.x / (1 + expf(-gate.x)) * up.x, gate.y / (1 + expf(-gate.y)) * up.y);
  }
}

}  // namespace

std::size_t prepare(const podium::dual_gemm_silu::Shape& s) {
  matmul = std::make_unique<Matmul>(s.m, 2 * s.n, s.k, CUDA_R_16F, CUDA_R_32F);
  return (s.m + 2 * s.n) * s.k * sizeof(__half) + s.m * 2 * s.n * sizeof(float);
}

void custom_kernel(const podium::dual_gemm_silu::Args& args) {
  const Index a_size = args.m * args.k;
  const Index b_size = args.n * args.k;
  auto* a = static_cast<__half*>(args.workspace);
  __half* b = a + a_size;
  auto* products = reinterpret_cast<float2*>(b + 2 * b_size);
  for (Index i = 0; i < args.l; ++i) {
    const auto expand_one = [&](const podium::e2m1x2* codes, const podium::e4m3* scales, __half* to,
                                Index size) {
      expand<<<blocks_for(size / 8), kThreads, 0, args.stream>>>(codes + i * size / 2,
                                                                 scales + i * size / 16, to, size);
    };
    expand_one(args.a, args.sfa, a, a_size);
    expand_one(args.b1, args.sfb1, b, b_size);
    expand_one(args.b2, args.sfb2, b + b_size, b_size);
    (*matmul)(a, b, products, args.stream);
    silu_and_multiply<<<blocks_for(args.m * args.n / 2), kThreads, 0, args.stream>>>(
        products, reinterpret_cast<__half2*>(args.c + i * args.m * args.n), args.m, args.n / 2);
  }
}
