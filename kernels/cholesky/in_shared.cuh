// From 129 to 256 rows: a block keeps its matrix in shared memory, a strip of 16 rows to each warp.
//
// The chain of pivots passes from warp to warp as in square.cuh, and never leaves the SM. While one
// warp factors its patch of the diagonal, each of those below brings one more patch up to date. A
// patch's fp16 parts then take the place that it arrived in.
#pragma once

#include "../common/device.cuh"
#include "../common/ptx_async_copy.cuh"
#include "../common/ptx_signal.cuh"
#include "pivots.cuh"
#include "products.cuh"

namespace cholesky::in_shared {

constexpr int kLargest = 256;
constexpr int kMostWarps = kLargest / kPatch;
constexpr int kAhead = 3;         // patches that a warp has asked for before it needs them
constexpr int kWarpsPerNorm = 4;  // that share one row's magnitude as their estimate of ‖a‖

union Place {
  float4 rows[2][32];  // each lane's top row, then its bottom row
  Shared<Halves> plain;
  Shared<Split> split;

  template <bool kSplit>
  [[nodiscard]] __device__ __forceinline__ Shared<Operand<kSplit>>& solved() {
    if constexpr (kSplit) {
      return split;
    } else {
      return plain;
    }
  }
};

struct Layout {
  Place places[kMostWarps * (kMostWarps - 1) / 2];
  Pivots pivots[kMostWarps];
  float row_magnitudes[kMostWarps / kWarpsPerNorm];
  alignas(16) float scales[kLargest];

  __device__ __forceinline__ Place* strip(int warp) { return places + warp * (warp - 1) / 2; }
};

// Starts to copy a patch from below the diagonal. Each lane copies just what it will read.
template <Fit kFit>
__device__ __forceinline__ void fetch(Place& place, const Rows<kFit>& rows, int col) {
  const Matrix<kFit>& matrix = rows.matrix;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = rows.first + (half == 0 ? top_row() : bottom_row());
    float4& to = place.rows[half][lane_index()];
    const float* from = matrix.a + (row * matrix.n + first_col()) + col;
    if (kFit != Fit::kWhole && row >= matrix.n) {
      to = {};
    } else if (kFit != Fit::kRagged) {
      ptx::copy_async(&to, from);
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) ptx::copy_word_async(reinterpret_cast<float*>(&to) + i, from + i);
    }
  }
}

// The sum of x[j]·y[j]ᵀ over the first patches of two strips.
template <bool kSplit>
__device__ __forceinline__ Patch dot(Place* x, Place* y, int count) {
  Patch sums{};
  const auto add_next = [&](int patches) {
    ShortSum<kSplit> sum(sums);
#pragma unroll
    for (int j = 0; j < patches; ++j) {
      const auto left = x[j].solved<kSplit>().template get<Side::kFirst>();
      sum.add(left, y[j].solved<kSplit>().get());
    }
    sums = sum.total();
    x += patches;
    y += patches;
  };
#pragma unroll 1
  for (; count >= 4; count -= 4) add_next(4);
  if (count >= 2) add_next(2);
  if (count % 2 == 1) add_next(1);
  return sums;
}

// Writes all of l but the patches above the diagonal. Returns whether this warp's pivots were
// sound.
template <class Products, Fit kFit>
__device__ __forceinline__ bool attempt(const Matrix<kFit>& matrix, Remedy remedy) {
  constexpr bool kSplit = Products::kSplit;
  auto& shared = ptx::dynamic_shared<Layout>();
  constexpr int kInverted = 1;
  constexpr int kSolved = 2;
  constexpr int kBegun = 3;
  const int warp = warp_index();
  const int threads = static_cast<int>(blockDim.x);
  const Rows<kFit> rows(matrix, warp * kPatch);
  const int own_row = rows.first + lane_index() % kPatch;
  const float own_diagonal = matrix.at(own_row, own_row);
  Patch diagonal = rows.read(rows.first);
  Place* const own = shared.strip(warp);
  const auto ask_for = [&](int k) {
    if (k < warp) fetch(own[k], rows, k * kPatch);
    ptx::commit_copies();
  };
#pragma unroll
  for (int k = 0; k < kAhead; ++k) ask_for(k);
  if (remedy.shifts) rows.shift(diagonal, remedy);
  Pivots& pivots = shared.pivots[warp];
  pivots.reset();
  if (lane_index() < kPatch) shared.scales[own_row] = scale_for(own_diagonal);
  // The first warp needs only its own scales, and does not wait for the others' loads.
  __syncwarp();
  if (warp == 0) {
    ptx::barrier_arrive<kBegun>(threads);
  } else {
    ptx::barrier_wait<kBegun>(threads);
  }
  rows.scale(diagonal, shared.scales + rows.first);

  // Each round of a barrier has fewer warps.
  int threads_left = threads;
  Place* other = shared.places;
#pragma unroll 1
  for (int k = 0; k < warp; other += k++, threads_left -= 32) {
    ask_for(k + kAhead);
    ptx::wait_for_copies<kAhead>();
    Patch patch = Patch::of_rows(own[k].rows[0][lane_index()], own[k].rows[1][lane_index()]);
    rows.scale(patch, shared.scales + k * kPatch);
    if (k > 0) ptx::barrier_wait<kSolved>(threads_left + 32);
    const Unsolved unsolved(patch - dot<kSplit>(own, other, k));
    ptx::barrier_wait<kInverted>(threads_left);
    const Operand<kSplit> parts = operand<kSplit>(shared.pivots[k].solve<kSplit>(unsolved, remedy));
    subtract_product(diagonal, parts, parts);
    own[k].solved<kSplit>().put(parts);
  }
  if (warp > 0) ptx::barrier_arrive<kSolved>(threads_left + 32);
  pivots.compute(diagonal);
  // Waiting shows that the last round of kSolved is over, so that this warp may join the next.
  if (threads_left > 32) ptx::barrier_wait<kInverted>(threads_left);

  // The warp is now idle, so it writes the column that it has made possible.
  if (threads_left > 32) ptx::barrier_wait<kSolved>(threads_left);
  rows.write(0, warp, pivots.factor());
#pragma unroll 4
  for (int strip = warp + 1; 32 * strip < threads; ++strip) {
    Rows<kFit>(matrix, strip * kPatch, shared.scales)
        .write(0, warp, joined(shared.strip(strip)[warp].template solved<kSplit>().get()));
  }
  if constexpr (kSplit) {
    return pivots.are_sound<kSplit>();
  } else {
    float& row_magnitude = shared.row_magnitudes[warp / kWarpsPerNorm];
    if (warp % kWarpsPerNorm == 0) {
      const float sum = matrix.template row_magnitude<32>(rows.first, Products::kSymmetric);
      if (lane_index() == 0) row_magnitude = sum;
    }
    __syncthreads();
    return pivots.are_sound<kSplit>() &&
           pivots.can_afford_rounding(own_diagonal, row_magnitude, matrix.n);
  }
}

// The rest of the ladder. Out of line, so that it takes no registers from the first attempt.
template <class Policy>
__device__ __noinline__ void redo(Matrix<Fit::kRagged> matrix, Policy policy, bool is_last) {
  while (true) {
    __syncthreads();  // racecheck does not always count a vote as a barrier
    const bool sound = attempt<SplitProducts>(matrix, policy.remedy().only_if(is_last));
    if (__syncthreads_and(sound) != 0 || is_last) break;
    is_last = true;
  }
  if constexpr (Policy::kReports) {
    __syncthreads();
    const int order = is_last ? first_failed_order<32>(matrix.l, matrix.n) : 0;
    if (threadIdx.x == 0) policy.write(blockIdx.x, order, is_last);
  }
}

// A second row of blocks, if the grid has one, writes the zeros.
template <class Products, Fit kFit, class Policy>
__global__ __launch_bounds__(32 * kMostWarps) void factor(Matrix<kFit> all, Policy policy) {
  const Matrix<kFit> matrix = all.of_batch(blockIdx.x);
  const bool sound = blockIdx.y > 0 || attempt<Products>(matrix, Remedy{});
  if (blockIdx.y == gridDim.y - 1) {
    const int first = warp_index() * kPatch;
    for (int row = first + lane_index() / 8; row < first + kPatch; row += 4) {
      for (int col = first + kPatch + lane_index() % 8 * 4; col < matrix.n; col += 32)
        matrix.store_four(row, col, {});
    }
  }
  if (blockIdx.y > 0) return;
  if (__syncthreads_and(sound) == 0) {
    redo({matrix.a, matrix.l, matrix.n}, policy, Products::kSplit);
  } else if constexpr (Policy::kReports) {
    if (threadIdx.x == 0) policy.write(blockIdx.x, 0, false);
  }
}

inline bool fits(const common::Device& device) {
  return device.blocks_that_fit(sizeof(Layout)) > 0;
}

template <class Products, class Policy>
void launch(const common::Device& device, const Args& args, Policy policy) {
  const bool has_idle_sms = 2 * args.batch <= device.multiprocessors;
  const common::Launch launch{
      .grid = dim3(static_cast<unsigned>(args.batch), has_idle_sms ? 2 : 1),
      .threads = static_cast<unsigned>(32 * common::ceil_div(args.n, kPatch)),
      .shared_bytes = sizeof(Layout),
      .stream = args.stream};
  with_best_fit(args, args.n % kPatch == 0, [&]<Fit kFit>(Matrix<kFit> first) {
    using First = std::conditional_t<kFit == Fit::kWhole, Products, SplitProducts>;
    launch(factor<First, kFit, Policy>, first, policy);
  });
}

}  // namespace cholesky::in_shared
