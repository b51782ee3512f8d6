//!POPCORN leaderboard cholesky
#include <podium/cholesky.h>

#include <Eigen/Cholesky>

// A row-major matrix is its column-major transpose: a is symmetric, and l is written as U = lᵀ.
void custom_kernel(const podium::cholesky::Args& args) {
  using Square = Eigen::MatrixXf;
  Eigen::LLT<Square> factor(args.n);
  for (std::int64_t at = 0; at < args.batch * args.n * args.n; at += args.n * args.n) {
    factor.compute(Eigen::Map<const Square>(args.a + at, args.n, args.n));
    Eigen::Map<Square>(args.l + at, args.n, args.n) = factor.matrixU();
  }
}
