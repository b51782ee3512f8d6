//!POPCORN leaderboard cholesky
// Row by row: each element of l follows from a and the elements to its left and above.
#include <podium/cholesky.h>

#include <cmath>

void custom_kernel(const podium::cholesky::Args& args) {
  const std::int64_t n = args.n;
  for (std::int64_t matrix = 0; matrix < args.batch; ++matrix) {
    const float* a = args.a + matrix * n * n;
    float* l = args.l + matrix * n * n;
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) {
        float rest = a[i * n + j];
        for (std::int64_t p = 0; p < j; ++p) rest -= l[i * n + p] * l[j * n + p];
        l[i * n + j] = i == j ? std::sqrt(rest) : rest / l[j * n + j];
      }
      for (std::int64_t j = i + 1; j < n; ++j) l[i * n + j] = 0;
    }
  }
}
