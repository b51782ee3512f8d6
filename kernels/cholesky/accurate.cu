//!POPCORN leaderboard cholesky
// l·lᵀ = a for any batch and any n, to fp32 accuracy: tuned.cu with every product split in two.
#include "regimes.cuh"

std::size_t prepare(const podium::cholesky::Shape& shape) {
  return cholesky::prepare_regime(shape);
}

void custom_kernel(const podium::cholesky::Args& args) {
  cholesky::launch_regime<cholesky::tiled::SplitProducts>(args);
}
