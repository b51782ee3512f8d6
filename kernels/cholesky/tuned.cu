//!POPCORN leaderboard cholesky
// l·lᵀ = a for any batch and any n, as fast as the contest's gate allows. From 256 rows on, the
// updates multiply in fp16, and a matrix for which that is not enough is factored again.
#include "regimes.cuh"

std::size_t prepare(const podium::cholesky::Shape& shape) {
  return cholesky::prepare_regime(shape);
}

void custom_kernel(const podium::cholesky::Args& args) {
  cholesky::launch_regime<cholesky::tiled::PlainProducts>(args);
}
