//!POPCORN leaderboard cholesky
// l·lᵀ = a for any batch and any n, to fp32 accuracy: tuned.cu with every product split in two.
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
  plan->run<cholesky::SplitProducts>(args.a, args.l, args.workspace, args.stream,
                                     cholesky::AlwaysShift{});
}
