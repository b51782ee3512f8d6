//!POPCORN leaderboard dual_gemm_silu
// From Blackwell on, cuBLASLt multiplies the NVFP4 operands as they are; that path has never run on
// a GPU. Elsewhere they are expanded to fp16, which is exact, and A multiplies B1 and B2 stacked.
// Either way a row holds both products, in fp32 until after the SiLU.
#include <podium/dual_gemm_silu.h>

#include "../vendor/matmul.cuh"

using namespace vendor;
using podium::dual_gemm_silu::Args;

namespace {

std::unique_ptr<Matmul> matmul;
bool has_fp4 = false;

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

// The manual's conditions for FP4: A transposed and B not, sums and alpha in fp32, VEC16_UE4M3 on
// both, and 16-byte alignment of operands, rows and scales, which the problem's multiples of 128
// and 256 give. Its tiled layout of scales is the problem's, and fp32 is among its result types.
void multiply_fp4(const Args& x, Index batch, float* products) {
  const Index a_at = batch * x.m * x.k;
  const Index b_at = batch * x.n * x.k;
  matmul->use_scales(x.sfa_tiled + a_at / 16, x.sfb1_tiled + b_at / 16);
  (*matmul)(x.a + a_at / 2, x.b1 + b_at / 2, products, x.stream);
  matmul->use_scales(x.sfa_tiled + a_at / 16, x.sfb2_tiled + b_at / 16);
  (*matmul)(x.a + a_at / 2, x.b2 + b_at / 2, products + x.n, x.stream);
}

void multiply_expanded(const Args& x, Index batch, float* products) {
  const Index a_size = x.m * x.k;
  const Index b_size = x.n * x.k;
  auto* a = static_cast<__half*>(x.workspace);
  __half* b = a + a_size;
  const auto expand_one = [&](const podium::e2m1x2* codes, const podium::e4m3* scales, __half* to,
                              Index size) {
    expand<<<blocks_for(size / 8), kThreads, 0, x.stream>>>(codes + batch * size / 2,
                                                            scales + batch * size / 16, to, size);
  };
  expand_one(x.a, x.sfa, a, a_size);
  expand_one(x.b1, x.sfb1, b, b_size);
  expand_one(x.b2, x.sfb2, b + b_size, b_size);
  (*matmul)(a, b, products, x.stream);
}

// The workspace holds the expanded operands, and then the products.
std::size_t expanded_bytes(const podium::dual_gemm_silu::Shape& s) {
  return has_fp4 ? 0 : (s.m + 2 * s.n) * s.k * sizeof(__half);
}

}  // namespace

std::size_t prepare(const podium::dual_gemm_silu::Shape& s) {
  has_fp4 = generation() >= 10;
  matmul = has_fp4 ? std::make_unique<Matmul>(s.m, s.n, s.k, CUDA_R_4F_E2M1, CUDA_R_32F, 2 * s.n)
                   : std::make_unique<Matmul>(s.m, 2 * s.n, s.k, CUDA_R_16F, CUDA_R_32F);
  return expanded_bytes(s) + s.m * 2 * s.n * sizeof(float);
}

void custom_kernel(const Args& args) {
  auto* products =
      reinterpret_cast<float*>(static_cast<char*>(args.workspace) + expanded_bytes(args));
  for (Index i = 0; i < args.l; ++i) {
    has_fp4 ? multiply_fp4(args, i, products) : multiply_expanded(args, i, products);
    silu_and_multiply<<<blocks_for(args.m * args.n / 2), kThreads, 0, args.stream>>>(
        reinterpret_cast<const float2*>(products),
        reinterpret_cast<__half2*>(args.c + i * args.m * args.n), args.m, args.n / 2);
  }
}
