// From 33 to 128 rows: a block reads its matrix into registers once, and factors it there with
// split products on the tensor cores.
#pragma once

#include "../common/launch.cuh"
#include "../common/ptx_memory.cuh"
#include "square.cuh"

namespace cholesky::on_chip {

template <int kWarps>
struct Layout {
  Square<kWarps, SplitProducts, false> square;
  alignas(16) float scales[kWarps * kPatch];
};

// Returns whether this warp's pivots were sound.
template <int kWarps, Fit kFit>
__device__ __forceinline__ bool attempt(Layout<kWarps>& shared, const Matrix<kFit>& matrix,
                                        Remedy remedy) {
  constexpr int kSize = kWarps * kPatch;
  const int thread = static_cast<int>(threadIdx.x);
  const int warp = warp_index();
  const Rows<kFit> rows(matrix, warp * kPatch);
  const float diagonal = matrix.at(thread % kSize, thread % kSize);
  Strip<kWarps> strip;
  strip.read(rows, warp);
  if (remedy.shifts) rows.shift(strip.diagonal, remedy);
  // The zeros go out while the block would otherwise only wait for memory.
#pragma unroll
  for (int k = 1; k < kWarps; ++k) {
    if (k > warp) rows.write_zeros(0, k);
  }
  Pivots& pivots = shared.square.pivots[warp];
  pivots.reset();
  if (thread < kSize) shared.scales[thread] = scale_for(diagonal);
  __syncthreads();
  strip.scale(rows, warp, shared.scales);
  shared.square.solve(strip, warp, remedy,
                      [&](int k, const Patch& patch, const Split&) { rows.write(0, k, patch); });
  pivots.compute(strip.diagonal);
  shared.square.template hand_on<false>(warp);
  rows.write(0, warp, pivots.factor());
  return pivots.are_sound<true>();
}

// Out of line, so that the rare second attempt takes no registers from the first.
template <int kWarps, class Policy>
__device__ __noinline__ void redo(Layout<kWarps>& shared, Matrix<Fit::kRagged> matrix,
                                  Policy policy) {
  __syncthreads();  // racecheck does not always count the caller's vote as a barrier
  attempt(shared, matrix, policy.remedy());
  if constexpr (Policy::kReports) {
    __syncthreads();
    const int order = first_failed_order<32>(matrix.l, matrix.n);
    if (threadIdx.x == 0) policy.write(blockIdx.x, order, true);
  }
}

// A Config names kWarps, each of which takes 16 rows, kBlocksPerSm and kRaggedBlocksPerSm.
template <class Config, Fit kFit, class Policy>
__global__ __launch_bounds__(32 * Config::kWarps,
                             kFit != Fit::kWhole
                                 ? Config::kRaggedBlocksPerSm
                                 : Config::kBlocksPerSm) void factor(Matrix<kFit> all,
                                                                     Policy policy) {
  auto& shared = ptx::static_shared<Layout<Config::kWarps>>();
  if (kFit == Fit::kWhole) all.n = Config::kWarps * kPatch;  // makes every offset a constant
  const Matrix<kFit> matrix = all.of_batch(blockIdx.x);
  if (__syncthreads_and(attempt(shared, matrix, Remedy{})) == 0) {
    redo(shared, {matrix.a, matrix.l, matrix.n}, policy);
  } else if constexpr (Policy::kReports) {
    if (threadIdx.x == 0) policy.write(blockIdx.x, 0, false);
  }
}

template <class Config, class Policy>
void launch(const Args& args, Policy policy) {
  const common::Launch launch{.grid = static_cast<unsigned>(args.batch),
                              .threads = 32 * Config::kWarps,
                              .stream = args.stream};
  with_best_fit(args, args.n == Config::kWarps * kPatch, [&]<Fit kFit>(Matrix<kFit> first) {
    launch(factor<Config, kFit, Policy>, first, policy);
  });
}

}  // namespace cholesky::on_chip
