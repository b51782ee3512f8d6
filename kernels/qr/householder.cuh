// Householder's method on a strip in registers, in plain fp32. A step needs one sum over all rows:
// the products of the pivot column's tail with all 32 columns. Those with itself give its length,
// those to its right the update, and those to its left the Gram matrix of V, from which T follows.
#pragma once

#include "../common/ptx_approximate.cuh"
#include "../common/ptx_exchange.cuh"
#include "../common/ptx_signal.cuh"
#include "rows.cuh"

namespace qr {

// What a step leaves behind about a lane's own column.
struct Reflector {
  float beta;  // R's diagonal
  float tau;
  float to_v;  // takes the column's tail to the reflector's
};

// The warps of this block that take part in the steps.
struct StepWarps {
  int index;  // of this warp among them
  int size;
  int rank;             // of the block in its cluster
  bool holds_diagonal;  // in its first chunk
};

// Adds up the products of all warps, and hands round the pivot row. Steps use the two sets of
// buffers in turn, so that one barrier a step is enough.
template <int kWarps, int kBlocks>
struct StepSums {
  float products[2][kWarps][32];
  float pivot_row[2][32];
  float2 of_block[2][kBlocks][32];
  ptx::Mbarrier arrived[2];

  // By the whole block, before a barrier of the cluster. What nobody writes then counts as zero.
  __device__ __forceinline__ void init(int warp) {
    products[0][warp][lane()] = products[1][warp][lane()] = 0;
    if (warp == 0) pivot_row[0][lane()] = pivot_row[1][lane()] = 0;
    if (kBlocks > 1 && threadIdx.x == 0) {
      arrived[0].init(1);
      arrived[1].init(1);
      ptx::fence_mbarrier_init();
    }
  }

  __device__ __forceinline__ float2 in_block(int set) const {
    float sums[2]{products[set][0][lane()], products[set][1][lane()]};
#pragma unroll
    for (int w = 2; w < kWarps; ++w) sums[w % 2] += products[set][w][lane()];
    return {sums[0] + sums[1], pivot_row[set][lane()]};
  }

  // The product and the pivot row's value for the lane's own column.
  __device__ __forceinline__ float2 total(float product, int step, const StepWarps& warps) {
    const int set = step % 2;
    products[set][warps.index][lane()] = product;
    ptx::barrier_wait<1>(32 * warps.size);
    if constexpr (kBlocks == 1) {
      return in_block(set);
    } else {
      return in_cluster(set, step / 2 % 2, warps);
    }
  }

  __device__ __forceinline__ float2 in_cluster(int set, int parity, const StepWarps& warps) {
    if (warps.index < kBlocks) {
      const float2 ours = in_block(set);
#pragma unroll 1
      for (int to = warps.index; to < kBlocks; to += warps.size)
        ptx::send_to_peer(ours, &of_block[set][warps.rank][lane()], arrived[set], to);
    }
    if (warps.index == warps.size - 1 && lane() == 0)
      arrived[set].arrive_expecting(sizeof(of_block[0]));
    arrived[set].wait(parity);
    float2 sum = of_block[set][0][lane()];
#pragma unroll
    for (int b = 1; b < kBlocks; ++b) {
      const float2 theirs = of_block[set][b][lane()];
      sum = {sum.x + theirs.x, sum.y + theirs.y};
    }
    return sum;
  }
};

// A tail whose square is smaller is below 10^-14 of its scaled column, and is taken as zero.
constexpr float kNegligibleSquare = 1e-24F;

// One step's scalars, from the pivot and the square of the tail below it. Where there is no
// tail to remove, tau is zero.
struct Reflection {
  bool reflects;
  float alpha;
  float square;   // of the whole column's length
  float inverse;  // of that length, with alpha's sign
  float head;     // the reflector's first element, before it is scaled to 1
  float to_v;

  __device__ __forceinline__ Reflection(float pivot, float tail_square)
      : reflects(tail_square > kNegligibleSquare),
        alpha(pivot),
        square(alpha * alpha + tail_square),
        inverse(reflects ? copysignf(ptx::reciprocal_root(square), alpha) : 0),
        head(alpha + square * inverse),
        to_v(reflects ? ptx::reciprocal(head) : 0) {}

  [[nodiscard]] __device__ __forceinline__ Reflector reflector() const {
    return {reflects ? -square * inverse : alpha, head * inverse, to_v};
  }
};

// Reflects column 8·kGroup + g. The column itself is left as it is, until finish().
template <int kGroup, int kChunks, class Sums, class Record>
__device__ __forceinline__ void reflect_column(Rows<kChunks>& rows, int g, Sums& sums,
                                               const StepWarps& warps, Reflector& own,
                                               Record record) {
  constexpr int kCount = Rows<kChunks>::kCount;
  constexpr int kPivot = 2 * kGroup;  // the pivot row is at[·][kPivot] or the next, in some lanes
  const int step = 8 * kGroup + g;
  const int t = lane() % 4;
  float x[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) x[i] = __shfl_sync(kAllLanes, rows.at[kGroup][i], 4 * g + t);
  if (warps.holds_diagonal) {
#pragma unroll
    for (int i = 0; i < kPivot; ++i) x[i] = 0;
    if (2 * t <= g) x[kPivot] = 0;
    if (2 * t < g) x[kPivot + 1] = 0;
    if (t == g / 2) {
      const auto pick = [&](int c) {
        return g % 2 == 0 ? rows.at[c][kPivot] : rows.at[c][kPivot + 1];
      };
      reinterpret_cast<float4*>(sums.pivot_row[g % 2])[lane() / 4] = {pick(0), pick(1), pick(2),
                                                                      pick(3)};
    }
  }
  float part[4]{};
#pragma unroll
  for (int i = 0; i < 4 * kCount; ++i) part[i % 4] += x[i / 4] * rows.at[i % 4][i / 4];
  const float2 total =
      sums.total(fold_columns(part, [](float p, float q) { return p + q; }), step, warps);

  const float tail = __shfl_sync(kAllLanes, total.x, lane_owning(kGroup, g));
  const float alpha = __shfl_sync(kAllLanes, total.y, lane_owning(kGroup, g));
  const Reflection reflection(alpha, tail);
  const float with_v = total.y + total.x * reflection.to_v;
  const float weight = own_column() > step ? -with_v * reflection.inverse : 0;
  if (warps.holds_diagonal) {
    if (2 * t == g) x[kPivot] = reflection.head;
    if (2 * t + 1 == g) x[kPivot + 1] = reflection.head;
  }
#pragma unroll
  for (int c = kGroup; c < 4; ++c) {
    const float factor = of_column(weight, c);
#pragma unroll
    for (int i = 0; i < kCount; ++i) rows.at[c][i] += factor * x[i];
  }
  if (own_column() == step) own = reflection.reflector();
  record(step, with_v);
}

// Factors the first `columns` columns, rounded up to 8. record(j, product) is told the product of
// reflector j with the lane's own column.
template <int kGroup = 0, int kChunks, class Sums, class Record>
__device__ __forceinline__ void factor(Rows<kChunks>& rows, int columns, Sums& sums,
                                       const StepWarps& warps, Reflector& own, Record record) {
#pragma unroll 2
  for (int g = 0; g < 8; ++g) reflect_column<kGroup>(rows, g, sums, warps, own, record);
  if constexpr (kGroup < 3) {
    if (columns > 8 * (kGroup + 1)) factor<kGroup + 1>(rows, columns, sums, warps, own, record);
  }
}

// Brings a factored diagonal chunk to geqrf's form, and takes the columns' scale out of R.
template <int kChunks>
__device__ __forceinline__ void finish_diagonal(Rows<kChunks>& rows, const Reflector& own,
                                                float unscale) {
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    const float to_v = of_column(own.to_v, c);
    const float to_r = of_column(unscale, c);
    const float beta = of_column(own.beta, c);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int below = rows.row(i) - (8 * c + lane() / 4);
      rows.at[c][i] = (below == 0 ? beta : rows.at[c][i]) * (below > 0 ? to_v : to_r);
    }
  }
}

}  // namespace qr
