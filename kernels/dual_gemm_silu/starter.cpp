//!POPCORN leaderboard dual_gemm_silu
// c = silu(A·B1ᵀ) ⊙ (A·B2ᵀ): decode the operands, then two dot products per element.
#include <podium/dual_gemm_silu.h>

#include <cmath>
#include <numeric>
#include <vector>

// Each run of 16 values shares one scale.
static std::vector<float> decode(const podium::e2m1x2* codes, const podium::e4m3* scales,
                                 std::int64_t count) {
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = podium::e2m1_value(codes, i) * scales[i / 16];
  return values;
}

void custom_kernel(const podium::dual_gemm_silu::Args& args) {
  const std::int64_t k = args.k;
  const auto a = decode(args.a, args.sfa, args.l * args.m * k);
  const auto b1 = decode(args.b1, args.sfb1, args.l * args.n * k);
  const auto b2 = decode(args.b2, args.sfb2, args.l * args.n * k);
  for (std::int64_t row = 0; row < args.l * args.m; ++row) {
    const float* x = &a[row * k];
    for (std::int64_t j = 0; j < args.n; ++j) {
      const std::int64_t b_row = row / args.m * args.n + j;
      const float gate = std::transform_reduce(x, x + k, &b1[b_row * k], 0.0F);
      const float up = std::transform_reduce(x, x + k, &b2[b_row * k], 0.0F);
      args.c[row * args.n + j] = gate / (1 + std::exp(-gate)) * up;
    }
  }
}
