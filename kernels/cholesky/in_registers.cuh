// Up to 32 rows: part of a warp factors a matrix in plain fp32, with no barrier between
// warps.
//
// The rows are dealt to the lanes in turn, a band of kLanes at a time, and a lane keeps its rows
// in registers. A band needs only the columns up to its own end, so more bands on fewer lanes skip
// more of the upper triangle. Columns are finished four at a time, and copied to shared memory,
// where all lanes can read another's row 16 bytes to a load.
#pragma once

#include <type_traits>

#include "../common/launch.cuh"
#include "../common/ptx_async_copy.cuh"
#include "last_resort.cuh"

namespace cholesky::in_registers {

// A Config names kSize (the most rows), kLanes (to a matrix), kWarps (in a block) and kBlocksPerSm.
template <class Config>
struct Layout {
  static constexpr int kBands = Config::kSize / Config::kLanes;
  static constexpr int kMatrices = 32 / Config::kLanes;  // in a warp
  static constexpr int kFours = Config::kSize / 4;       // in a row

  // The padding puts a band's rows, and a warp's matrices, on different banks.
  struct Square {
    float4 rows[Config::kSize][kFours + 1];
    float4 padding;
  };
  Square squares[kMatrices];

  // Has the whole warp visit the first columns of one band of each matrix, which makes 32 rows,
  // with neighbouring lanes side by side. A lane's Piece of a row is a float4, or a float where the
  // rows need not be aligned.
  template <class Piece, class Visit>
  __device__ __forceinline__ void sweep(int band, int cols, const Visit& visit) {
    constexpr int kWidth = std::is_same_v<Piece, float4> ? 4 : 1;
    const int pieces = cols / kWidth;
    const int lanes = pieces > 16 ? 32 : pieces > 8 ? 16 : pieces > 4 ? 8 : pieces > 2 ? 4 : pieces;
    const int piece = lane_index() % lanes;
    const int further = lane_index() / lanes;
    if (piece >= pieces) return;
#pragma unroll
    for (int turn = 0; turn < lanes; ++turn) {
      const int first = turn * 32 / lanes;
      const int m = first / Config::kLanes + further / Config::kLanes;
      const int row = band * Config::kLanes + first % Config::kLanes + further % Config::kLanes;
      visit(m, row, kWidth * piece, reinterpret_cast<Piece*>(squares[m].rows[row])[piece]);
    }
  }
};

// The factor of a 4×4 block of the diagonal. Every lane works it out for itself.
struct Corner {
  float below[4][4];
  float inverse_roots[4];

  // The block's rows are in four lanes from `first_lane` on. Returns whether it is positive.
  template <int kLanes>
  __device__ __forceinline__ bool compute(float4 mine, int first_lane) {
    const float values[]{mine.x, mine.y, mine.z, mine.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int j = 0; j <= i; ++j) {
        float sum = __shfl_sync(kAllLanes, values[j], first_lane + i, kLanes);
#pragma unroll
        for (int k = 0; k < j; ++k) sum -= below[i][k] * below[j][k];
        if (j == i) inverse_roots[j] = rsqrtf(sum);
        below[i][j] = sum * inverse_roots[j];
      }
    }
    return below[3][3] > 0;  // an earlier pivot that was not has made this one NaN or infinite
  }

  // `row` counts from the block's first, and says how much lies above the diagonal.
  [[nodiscard]] __device__ __forceinline__ float4 solve(float4 values, int row) const {
    float x[]{values.x, values.y, values.z, values.w};
#pragma unroll
    for (int j = 0; j < 4; ++j) {
#pragma unroll
      for (int k = 0; k < j; ++k) x[j] -= x[k] * below[j][k];
      x[j] *= inverse_roots[j];
    }
    return {row < 0 ? 0 : x[0], row < 1 ? 0 : x[1], row < 2 ? 0 : x[2], row < 3 ? 0 : x[3]};
  }
};

__device__ __forceinline__ float less_dot(float from, float4 x, float4 y) {
  return from - x.x * y.x - x.y * y.y - x.z * y.z - x.w * y.w;
}

// Turns the warp's squares into their factors, and calls finished(band) as each band is done.
// Returns whether every pivot of this lane's matrix was positive.
template <class Config, class Finished>
__device__ __forceinline__ bool eliminate(Layout<Config>& shared, const Finished& finished) {
  constexpr int kBands = Layout<Config>::kBands;
  constexpr int kFours = Layout<Config>::kFours;
  constexpr int kLanes = Config::kLanes;
  const int member = lane_index() % kLanes;
  auto& square = shared.squares[lane_index() / kLanes].rows;
  float4 rows[kBands][kFours];

  const auto begin = [&](int four) {
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
      if (band >= 4 * four / kLanes) rows[band][four] = square[band * kLanes + member][four];
    }
  };
  const auto subtract = [&](int four, int earlier) {
    const float4 others[]{square[4 * four][earlier], square[4 * four + 1][earlier],
                          square[4 * four + 2][earlier], square[4 * four + 3][earlier]};
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
      if (band < 4 * four / kLanes) continue;
      const float4 own = rows[band][earlier];
      float4& sums = rows[band][four];
      sums = {less_dot(sums.x, own, others[0]), less_dot(sums.y, own, others[1]),
              less_dot(sums.z, own, others[2]), less_dot(sums.w, own, others[3])};
    }
  };

  bool positive = true;
  begin(0);
#pragma unroll
  for (int four = 0; four < kFours; ++four) {
    const int top_band = 4 * four / kLanes;
    if (four > 0) subtract(four, four - 1);
    Corner corner;
    positive = corner.compute<kLanes>(rows[top_band][four], 4 * four % kLanes) && positive;
    // Most of the next four columns' work does not depend on these, and fills the chain's gaps.
    if (four + 1 < kFours) begin(four + 1);
#pragma unroll
    for (int earlier = 0; earlier < kFours; ++earlier) {
      if (four + 1 < kFours && earlier < four) subtract(four + 1, earlier);
    }
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
      if (band < top_band) continue;
      const int row = band * kLanes + member;
      rows[band][four] = corner.solve(rows[band][four], band == top_band ? row - 4 * four : 4);
      square[row][four] = rows[band][four];
    }
    __syncwarp();
    if (4 * (four + 1) % kLanes == 0) finished(top_band);
  }
  return positive;
}

// Past the end of the batch, a warp works on its last matrix again and writes nothing.
template <class Config, Fit kFit>
__device__ __forceinline__ bool attempt(Layout<Config>& shared, const Matrix<kFit>& first,
                                        int matrices, Remedy remedy) {
  constexpr int kLanes = Config::kLanes;
  const auto matrix = [&](int m) { return first.of_batch(min(m, matrices - 1)); };
  constexpr bool kRagged = kFit != Fit::kWhole;
  using Piece = std::conditional_t<kRagged, float, float4>;
  const int n = first.n;
  const auto fetch = [&](int m, int row, int col, Piece& place) {
    if (col > row) return;
    const float* from = first.a + (min(m, matrices - 1) * n * n + row * n + col);
    if constexpr (kRagged) {
      if (row < n) return ptx::copy_word_async(&place, from);
      place = row == col ? 1 : 0;
    } else {
      ptx::copy_async(&place, from);
    }
  };
#pragma unroll
  for (int band = 0; band < Layout<Config>::kBands; ++band)
    shared.template sweep<Piece>(band, (band + 1) * kLanes, fetch);
  ptx::commit_copies();
  ptx::wait_for_copies<0>();
  __syncwarp();
  if (remedy.shifts) {
    const int m = lane_index() / kLanes;
    for (int row = lane_index() % kLanes; row < Config::kSize; row += kLanes) {
      reinterpret_cast<float*>(shared.squares[m].rows[row])[row] +=
          kShift * matrix(m).template row_magnitude<1>(row, remedy.is_symmetric);
    }
  }
  const auto store = [&](int m, int row, int col, const Piece& place) {
    const Piece values = col > row ? Piece{} : place;
    if (m < matrices && (!kRagged || (row < n && col < n)))
      ptx::store_streaming(reinterpret_cast<Piece*>(first.l + (m * n * n + row * n + col)), values);
  };
  return eliminate(shared,
                   [&](int band) { shared.template sweep<Piece>(band, Config::kSize, store); });
}

// Out of line, so that the rare second attempt takes no registers from the first.
template <class Config, class Policy>
__device__ __noinline__ void redo(Layout<Config>& shared, Matrix<Fit::kRagged> first, int matrices,
                                  bool failed) {
  __syncwarp();
  attempt(shared, first, matrices, {.shifts = failed, .is_symmetric = Policy::kSymmetric});
}

template <class Config, Fit kFit, class Policy>
__global__ __launch_bounds__(32 * Config::kWarps,
                             Config::kBlocksPerSm) void factor(Matrix<kFit> all, std::int64_t batch,
                                                               Policy policy) {
  using L = Layout<Config>;
  auto& shared = ptx::static_shared<L[Config::kWarps]>();
  if (kFit == Fit::kWhole) all.n = Config::kSize;  // makes every offset a constant

  const int warp = warp_index();
  const std::int64_t index = (std::int64_t{blockIdx.x} * Config::kWarps + warp) * L::kMatrices;
  if (index >= batch) return;
  const int matrices = static_cast<int>(min(batch - index, std::int64_t{L::kMatrices}));
  const Matrix<kFit> first = all.of_batch(index);
  const bool failed = !attempt(shared[warp], first, matrices, Remedy{});
  const bool any_failed = __any_sync(kAllLanes, failed);
  // The first attempt has solved by substitution already.
  if (any_failed && policy.remedy().shifts)
    redo<Config, Policy>(shared[warp], {first.a, first.l, first.n}, matrices, failed);

  if constexpr (Policy::kReports) {
    const int m = lane_index() / Config::kLanes;
    int order = 0;
    if (any_failed) {
      __syncwarp();
      order = first_failed_order<Config::kLanes>(first.of_batch(min(m, matrices - 1)).l, all.n);
    }
    if (m < matrices && lane_index() % Config::kLanes == 0) policy.write(index + m, order, failed);
  }
}

template <class Config, class Policy>
void launch(const Args& args, Policy policy) {
  const auto blocks = static_cast<unsigned>(
      common::ceil_div(args.batch, Config::kWarps * Layout<Config>::kMatrices));
  const common::Launch launch{
      .grid = blocks, .threads = 32 * Config::kWarps, .stream = args.stream};
  if (args.n == Config::kSize)
    return launch(factor<Config, Fit::kWhole, Policy>, first_matrix<Fit::kWhole>(args), args.batch,
                  policy);
  launch(factor<Config, Fit::kRagged, Policy>, first_matrix<Fit::kRagged>(args), args.batch,
         policy);
}

}  // namespace cholesky::in_registers
