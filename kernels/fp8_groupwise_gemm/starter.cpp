//!POPCORN leaderboard fp8_groupwise_gemm
// c = a·bᵀ, with each 128-deep part of a dot product multiplied by its two scales.
#include <podium/fp8_groupwise_gemm.h>

#include <numeric>
#include <vector>

void custom_kernel(const podium::fp8_groupwise_gemm::Args& args) {
  const std::int64_t depth = args.k / 128;
  const std::int64_t bands = (args.n + 127) / 128;
  const std::vector<float> a(args.a, args.a + args.l * args.m * args.k);
  const std::vector<float> b(args.b, args.b + args.l * args.n * args.k);
  for (std::int64_t batch = 0; batch < args.l; ++batch) {
    for (std::int64_t i = 0; i < args.m; ++i) {
      for (std::int64_t j = 0; j < args.n; ++j) {
        float sum = 0;
        for (std::int64_t block = 0; block < depth; ++block) {
          const float* x = &a[(batch * args.m + i) * args.k + block * 128];
          const float* y = &b[(batch * args.n + j) * args.k + block * 128];
          sum += std::transform_reduce(x, x + 128, y, 0.0F) *
                 args.scales_a[(batch * depth + block) * args.m + i] *
                 args.scales_b[(batch * bands + j / 128) * depth + block];
        }
        args.c[(batch * args.m + i) * args.n + j] = sum;
      }
    }
  }
}
