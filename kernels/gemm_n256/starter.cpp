//!POPCORN leaderboard gemm_n256
// c[m,256] = a[m,7168] · b[256,7168]ᵀ: a dot product per element, summed in fp32.
#include <podium/gemm_n256.h>

#include <numeric>
#include <vector>

constexpr std::int64_t kN = 256;
constexpr std::int64_t kK = 7168;

void custom_kernel(const podium::gemm_n256::Args& args) {
  const std::vector<float> a(args.a, args.a + args.m * kK);
  for (std::int64_t j = 0; j < kN; ++j) {
    const std::vector<float> row(args.b + j * kK, args.b + (j + 1) * kK);
    for (std::int64_t i = 0; i < args.m; ++i) {
      args.c[i * kN + j] = std::transform_reduce(row.begin(), row.end(), &a[i * kK], 0.0F);
    }
  }
}
