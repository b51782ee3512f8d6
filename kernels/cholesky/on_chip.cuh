// From 33 to 128 rows: a block reads its matrix into registers once, and factors it there with
// split products on the tensor cores.
#pragma once

#include "../common/launch.cuh"
#include "../common/ptx_memory.cuh"
#include "square.cuh"
#include "staged_factor.cuh"

namespace cholesky::on_chip {

template <int kWarps>
struct Layout {
  Square<kWarps, SplitProducts, false> square;
  alignas(16) float scales[kWarps * kPatch];
};

template <int kWarps>
struct StagingLayout : Layout<kWarps> {
  StagedFactor<kWarps> staged;
};

// With three warps, staging costs more than it saves.
template <int kWarps, Fit kFit>
constexpr bool kStages = kFit == Fit::kRagged && kWarps > 3;

// In place of a StagedFactor: each patch goes straight to l.
template <int kWarps, Fit kFit>
struct DirectFactor {
  __device__ __forceinline__ void begin(const Rows<kFit>& rows, int warp) const {
#pragma unroll
    for (int k = 1; k < kWarps; ++k) {
      if (k > warp) rows.write_zeros(0, k);
    }
  }

  __device__ __forceinline__ void put(const Rows<kFit>& rows, int k, const Patch& scaled) const {
    rows.write(0, k, scaled);
  }
};

// Returns whether this warp's pivots were sound.
template <int kWarps, Fit kFit, class Output>
__device__ __forceinline__ bool attempt(Layout<kWarps>& shared, const Matrix<kFit>& matrix,
                                        Remedy remedy, Output&& output) {
  constexpr int kSize = kWarps * kPatch;
  const int thread = static_cast<int>(threadIdx.x);
  const int warp = warp_index();
  const Rows<kFit> rows(matrix, warp * kPatch);
  const float diagonal = matrix.at(thread % kSize, thread % kSize);
  Strip<kWarps> strip;
  strip.read(rows, warp);
  if (remedy.shifts) rows.shift(strip.diagonal, remedy);
  // The zeros are written while the block would otherwise only wait for memory.
  output.begin(rows, warp);
  Pivots& pivots = shared.square.pivots[warp];
  pivots.reset();
  if (thread < kSize) shared.scales[thread] = scale_for(diagonal);
  __syncthreads();
  strip.scale(rows, warp, shared.scales);
  shared.square.solve(strip, warp, remedy,
                      [&](int k, const Patch& patch, const Split&) { output.put(rows, k, patch); });
  pivots.compute(strip.diagonal);
  shared.square.template hand_on<false>(warp);
  output.put(rows, warp, pivots.factor());
  return pivots.are_sound<true>();
}

// Out of line, so that the rare second attempt takes no registers from the first.
template <int kWarps, class Policy>
__device__ __noinline__ void redo(Layout<kWarps>& shared, Matrix<Fit::kRagged> matrix,
                                  Policy policy) {
  __syncthreads();  // racecheck does not always count the caller's vote as a barrier
  attempt(shared, matrix, policy.remedy(), DirectFactor<kWarps, Fit::kRagged>{});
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
  constexpr int kWarps = Config::kWarps;
  if (kFit == Fit::kWhole) all.n = kWarps * kPatch;  // makes every offset a constant
  const Matrix<kFit> matrix = all.of_batch(blockIdx.x);
  if constexpr (kStages<kWarps, kFit>) {
    auto& shared = ptx::dynamic_shared<StagingLayout<kWarps>>();
    if (__syncthreads_and(attempt(shared, matrix, Remedy{}, shared.staged)) == 0)
      return redo(shared, matrix, policy);
    shared.staged.finish(matrix);
  } else {
    auto& shared = ptx::static_shared<Layout<kWarps>>();
    if (__syncthreads_and(attempt(shared, matrix, Remedy{}, DirectFactor<kWarps, kFit>{})) == 0)
      return redo(shared, {matrix.a, matrix.l, matrix.n}, policy);
  }
  if constexpr (Policy::kReports) {
    if (threadIdx.x == 0) policy.write(blockIdx.x, 0, false);
  }
}

template <class Config, class Policy>
void launch(const Args& args, Policy policy) {
  constexpr int kWarps = Config::kWarps;
  with_best_fit(args, args.n == kWarps * kPatch, [&]<Fit kFit>(Matrix<kFit> first) {
    const common::Launch launch{
        .grid = static_cast<unsigned>(args.batch),
        .threads = 32 * kWarps,
        .shared_bytes = kStages<kWarps, kFit> ? sizeof(StagingLayout<kWarps>) : 0,
        .stream = args.stream};
    launch(factor<Config, kFit, Policy>, first, policy);
  });
}

}  // namespace cholesky::on_chip
