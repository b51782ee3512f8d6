// Turns a strip that is up to date into a panel, and publishes it for the strips to its right.
#pragma once

#include <cfloat>

#include "strip.cuh"

namespace qr::strips {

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

// Leaves the strip's Gram matrix and its diagonal chunk in shared memory, and its other chunks in
// V's place.
template <class Accuracy, class Strip>
__device__ __forceinline__ void form_gram(Strip& strip, int round) {
  auto& shared = strip.shared;
  if (strip.live > 0) {
    __syncwarp();
    float4 w[kTiles]{};
#pragma unroll
    for (int k = 0; k < Strip::kChunks; ++k) {
      if (k < strip.live)
        from_gram::add_chunk<Accuracy::kSumsApart>(strip.rows, k, shared.v[strip.warp][k], w);
    }
    strip.contribute(w);
    if (strip.holds_diagonal()) shared.diagonal.copy_from(strip.rows);
  }
  const float4 sum = strip.sum_of_tile(strip.index, round);
  if (strip.warp < kTiles) shared.gram.put(strip.warp, sum);
  __syncthreads();
}

// The earlier panels may have left very little of a column. It is then scaled up, once.
template <class Accuracy, class Strip>
__device__ __forceinline__ bool form_well_scaled_gram(Strip& strip, int rows, float& unscale) {
#pragma unroll 1
  for (int round = strip.index;; ++round) {
    form_gram<Accuracy>(strip, round);
    const float square = strip.shared.gram.at(own_column(), own_column());
    if (from_gram::is_well_scaled<Accuracy>(square, rows)) return true;
    if (round > strip.index) return false;
    const float scale = from_gram::rescale_for(square, rows);
    if (!__all_sync(kAllLanes, scale > 0 && unscale >= FLT_MIN * scale)) return false;
    unscale *= inverse_of_scale(scale);
#pragma unroll
    for (int k = 0; k < Strip::kChunks; ++k) strip.rows.scale(k, scale);
  }
}

// Returns false, with the rows at most scaled, if the strip is not well enough conditioned. Every
// block of a cluster takes the same steps on the same sums, and so decides alike.
template <class Accuracy, class Strip>
__device__ __forceinline__ bool factor_from_gram(Strip& strip, Reflector& own, float& unscale) {
  auto& shared = strip.shared;
  const int warp = strip.warp;
  const int rows = strip.job.extent.rows() - kWidth * strip.index;
  if (rows < Accuracy::kLeastGramRows) return false;
  if constexpr (Strip::Extent::kIsGeneral) {
    if (kWidth * (strip.index + 1) > strip.job.extent.cols()) return false;  // it has zero columns
  }
  if (!form_well_scaled_gram<Accuracy>(strip, rows, unscale)) return false;

  // The block with the diagonal chunk stored it before it sent its share of G.
  from_gram::Elimination(warp, Strip::Config::kWarps, shared.results)
      .run(shared.gram,
           Strip::in_block(&shared.diagonal, strip.index / Strip::kChunks % Strip::kBlocks));
  bool is_sound = true;
  if (warp < kTiles) {
    const from_gram::InverseTile tile(shared.results, warp);
    shared.wt.put(warp, tile.above_diagonal(), 1);
    is_sound = tile.growth(shared.results, shared.gram) <= Accuracy::most_growth(rows);  // not NaN
  }
  if (__syncthreads_and(is_sound) == 0) return false;

  if (warp < from_gram::kWarps && strip.rank == 0)
    from_gram::write_t(shared.results, warp, strip.t_of(strip.index));
  own = from_gram::reflector_of(shared.results, own_column());
  uint4 operations[2][4];
  shared.wt.get(operations);
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k == 0 && strip.holds_diagonal()) {
      shared.results.factored.copy_to(strip.rows);
    } else if (k < strip.live) {
      correct<true>(strip.rows, k, shared.v[warp][k].words, operations);
    }
  }
  return true;
}

// For a strip of at most 32 live rows that no other waits for. It goes straight to h.
template <class Strip>
__device__ __forceinline__ void factor_corner(Strip& strip, float unscale) {
  if (!strip.holds_diagonal()) return;
  const auto& extent = strip.job.extent;
  const int left = kWidth * strip.index;
  strip.shared.diagonal.copy_from(strip.rows);
  __syncwarp();
  Corner corner;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) corner.column[i] = strip.shared.diagonal.at(i, lane());
  corner.factor(__shfl_sync(kAllLanes, unscale, lane_owning(lane() / 8, lane() % 8)),
                {strip.job.tensors.h + strip.offset() + (left * extent.cols() + left), strip.tau(),
                 extent.cols(), extent.rows() - left, extent.cols() - left},
                strip.shared.pivot_columns);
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
    if (k >= strip.live || job.extent.is_unread(strip.index)) continue;
    VChunk& to = strip.v_of(strip.index, strip.chunk + k);
    if (k == 0 && strip.holds_diagonal()) {
      write_v<true>(strip.rows, k, to);
    } else {
      write_v<false>(strip.rows, k, to);
    }
  }
  // This also keeps a block's shared memory alive until its peers have done with it.
  Strip::sync();
  if (!job.extent.is_unread(strip.index) && strip.rank == 0 && threadIdx.x == 0)
    ptx::store_release(job.published + strip.matrix, strip.epoch + strip.index + 1);
  if (strip.holds_diagonal() && left + own_column() < job.extent.reflectors())
    strip.tau()[own_column()] = own.tau;
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k < strip.live) strip.rows.store(k, job.tensors.h + strip.offset(), strip.window());
  }
}

}  // namespace qr::strips
