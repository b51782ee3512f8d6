//!POPCORN leaderboard cholesky
// Column by column: each element of l follows from a and the columns to its left.
#include <podium/cholesky.h>

using podium::cholesky::Args;

// A warp per element of column j, in the rows from first_row on.
__global__ void solve_column(Args args, std::int64_t j, std::int64_t first_row, std::int64_t rows) {
  const std::int64_t n = args.n;
  const std::int64_t i = first_row + blockIdx.x % rows;
  const float* a = args.a + blockIdx.x / rows * n * n;
  float* l = args.l + blockIdx.x / rows * n * n;
  float sum = 0;
  for (std::int64_t p = threadIdx.x; p < j; p += 32) sum += l[i * n + p] * l[j * n + p];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  const float rest = a[i * n + j] - sum;
  if (threadIdx.x == 0) l[i * n + j] = i == j ? sqrtf(rest) : rest / l[j * n + j];
}

void custom_kernel(const Args& args) {
  cudaMemsetAsync(args.l, 0, args.batch * args.n * args.n * sizeof(float), args.stream);
  for (std::int64_t j = 0; j < args.n; ++j) {
    const std::int64_t below = args.n - j - 1;
    solve_column<<<args.batch, 32, 0, args.stream>>>(args, j, j, 1);
    if (below > 0) solve_column<<<args.batch * below, 32, 0, args.stream>>>(args, j, j + 1, below);
  }
}
