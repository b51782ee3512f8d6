//!POPCORN leaderboard cholesky
// l·lᵀ = a for any batch and any n, as fast as the contest's gate allows. From 256 rows on, the
// updates multiply in fp16, and a matrix for which that is not enough is factored again.
#include <podium/cholesky.h>

#include <utility>

#include "plan.cuh"

// The last one is never destroyed, since cuBLAS may have shut down by then.
static cholesky::Plan* plan;

std::size_t prepare(const podium::cholesky::Shape& shape) {
  delete std::exchange(plan, new cholesky::Plan({shape.batch, shape.n}));
  return plan->workspace().bytes;
}

void custom_kernel(const podium::cholesky::Args& args) {
  plan->run<cholesky::PlainProductsOfSymmetric>(args.a, args.l, args.workspace, args.stream,
                                                cholesky::AlwaysShift{});
}
