// Turns a strip that is up to date into a panel, and publishes it for the strips to its right.
#pragma once

#include "strip.cuh"

namespace qr::strips {

// A strip that is nearly square is seldom well conditioned.
constexpr int kLeastGramRows = 48;

// Stores the chunks above the diagonal, which are R by now, and moves the others to the front.
template <class Strip>
__device__ __forceinline__ void retire_upper_chunks(Strip& strip, float unscale) {
  constexpr int kChunks = Strip::kChunks;
  auto& rows = strip.rows;
  const int upper = min(max(strip.index - strip.chunk, 0), kChunks);
#pragma unroll
  for (int k = 0; k < kChunks; ++k) {
    if (k >= upper) continue;
    rows.scale(k, unscale);
    rows.store(k, strip.job.tensors.h + strip.offset(), strip.window());
    rows.clear(k);
  }
  if (kChunks == 2 && upper == 1) {
#pragma unroll
    for (int i = 0; i < 32; ++i) rows.at[i / 8][i % 8] = rows.at[i / 8][8 * kChunks - 8 + i % 8];
    rows.clear(kChunks - 1);
  }
  strip.chunk += upper;
  strip.live = min(kChunks - upper, strip.job.extent.chunks() - strip.chunk);
}

template <class Strip>
__device__ __forceinline__ void write_zero_t(Strip& strip) {
  if (strip.rank == 0 && strip.warp < kTiles)
    strip.t_of(strip.index).words[strip.warp / 4][strip.warp % 4 * 32 + lane()] = {};
}

// Returns false, with the rows untouched, if the strip is not well enough conditioned. Every block
// of a cluster takes the same steps on the same sums, and so decides alike.
template <class Accuracy, class Strip>
__device__ __forceinline__ bool factor_from_gram(Strip& strip, Reflector& own) {
  auto& shared = strip.shared;
  const int warp = strip.warp;
  const int rows = strip.job.extent.rows() - kWidth * strip.index;
  if (rows < kLeastGramRows) return false;
  if constexpr (Strip::Extent::kIsGeneral) {
    if (kWidth * (strip.index + 1) > strip.job.extent.cols()) return false;  // it has zero columns
  }
  if (strip.live > 0) {
    __syncwarp();
    float4 w[kTiles]{};
#pragma unroll
    for (int k = 0; k < Strip::kChunks; ++k) {
      if (k < strip.live)
        from_gram::add_chunk<Accuracy::kSumsApart>(strip.rows, k, shared.v[warp][k], w);
    }
    strip.contribute(w);
    if (strip.holds_diagonal()) shared.diagonal.copy_from(strip.rows);
  }
  const float4 sum = strip.sum_of_tile(strip.index, strip.index);
  if (warp < kTiles) shared.gram.sums[warp][lane()] = sum;
  __syncthreads();

  from_gram::Elimination elimination(warp, shared.results);
  bool is_sound = true;
  // The block with the diagonal chunk stored it before it sent its share of G.
  elimination.run(shared.gram,
                  Strip::in_block(&shared.diagonal, strip.index / Strip::kChunks % Strip::kBlocks));
  if (warp < from_gram::kWarps) {
    elimination.write_column_operations(shared.wt);
    is_sound = elimination.is_sound<Accuracy>(shared.gram, rows);
  }
  if (__syncthreads_and(is_sound) == 0) return false;

  if (warp < from_gram::kWarps && strip.rank == 0) elimination.write_t(strip.t_of(strip.index));
  own = shared.results.reflectors[lane()];
  uint4 operations[2][4];
  shared.wt.get(operations);
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k == 0 && strip.holds_diagonal()) {
      shared.results.factored.copy_to(strip.rows);
    } else if (k < strip.live) {
      correct(strip.rows, k, shared.v[warp][k].words, operations);
    }
  }
  return true;
}

// The steps use only the warps that have rows left. The rows come to them, and go on, by way of
// shared memory. Else ptxas spills a third of the rows, here and on the other path too.
template <class Strip>
__device__ __forceinline__ void factor_by_columns(Strip& strip, Reflector& own) {
  const auto& extent = strip.job.extent;
  auto* const place = reinterpret_cast<float4(*)[32]>(strip.shared.v[strip.warp]);
  __syncwarp();
  strip.rows.park(place);
  // Every block of a cluster sends its sums, so one with no rows left keeps a warp of zeros.
  const int end = max(strip.warps_used(), 1);
  const int first = min(strip.warps_above(strip.index), end - 1);
  if (strip.warp >= first && strip.warp < end) {
    const bool makes_t = strip.rank == 0 && strip.warp == end - 1 && !extent.is_unread(strip.index);
    const StepWarps warps{strip.warp - first, end - first, strip.rank, strip.holds_diagonal()};
    strip.rows.unpark(place);
    factor(strip.rows, extent.steps(strip.index), strip.shared.sums, warps, own,
           [&](int step, float product) {
             if (makes_t) strip.shared.notes.with_v[step][own_column()] = product;
           });
    strip.rows.park(place);
    if (makes_t) strip.shared.notes.write_t(own, strip.t_of(strip.index));
  }
  strip.rows.unpark(place);
}

// Later strips wait for V and T, so h comes last.
template <class Strip>
__device__ __forceinline__ void publish(Strip& strip, const Reflector& own, float unscale) {
  const auto& job = strip.job;
  const int left = kWidth * strip.index;
  if (strip.live > 0) finish(strip.rows, own, unscale, strip.holds_diagonal());
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k < strip.live && !job.extent.is_unread(strip.index))
      write_v(strip.rows, k, k == 0 && strip.holds_diagonal(),
              strip.v_of(strip.index, strip.chunk + k));
  }
  // This also keeps a block's shared memory alive until its peers have done with it.
  Strip::sync();
  if (!job.extent.is_unread(strip.index) && strip.rank == 0 && threadIdx.x == 0)
    ptx::store_release(job.published + strip.matrix, strip.epoch + strip.index + 1);
  const int reflectors = job.extent.reflectors();
  if (strip.holds_diagonal() && left + own_column() < reflectors)
    job.tensors.tau[static_cast<std::int64_t>(strip.matrix) * reflectors + left + own_column()] =
        own.tau;
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k < strip.live) strip.rows.store(k, job.tensors.h + strip.offset(), strip.window());
  }
}

}  // namespace qr::strips
