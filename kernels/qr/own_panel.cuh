// Turns a strip that is up to date into a panel, and publishes it for the strips to its right.
#pragma once

#include "gram_panel.cuh"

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
    rows.store(k, strip.job.tensors.h + strip.offset(), strip.window(), strip.stages()[k]);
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

// For a strip of at most 32 live rows that no other waits for. It goes straight to h.
template <class Strip>
__device__ __forceinline__ void factor_corner(Strip& strip, float unscale) {
  if (!strip.holds_diagonal()) return;
  const auto& extent = strip.job.extent;
  const int left = kWidth * strip.index;
  strip.shared.diagonal.copy_from(strip.rows);
  __syncwarp();
  Corner<8, 1> corner;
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
__device__ __forceinline__ void publish(Strip& strip, const Reflector& own, float unscale,
                                        bool is_from_gram) {
  const auto& job = strip.job;
  const int left = kWidth * strip.index;
  const bool is_read = !job.extent.is_unread(strip.index);
  // One chunk's stores drain while the tensor cores form the next.
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k >= strip.live) continue;
    VChunk& to = strip.v_of(strip.index, strip.chunk + k);
    if (k == 0 && strip.holds_diagonal()) {
      if (is_from_gram) strip.shared.results.factored.copy_to(strip.rows);
      finish_diagonal(strip.rows, own, unscale);
      if (is_read) write_v<true>(strip.rows, k, to);
    } else {
      if (is_from_gram)
        from_gram::form_tails(strip.rows, k, strip.shared.v[strip.warp][k], strip.shared.wt);
      strip.rows.scale(k, own.to_v);
      if (is_read) write_v<false>(strip.rows, k, to);
    }
  }
  // This also keeps a block's shared memory alive until its peers have done with it.
  Strip::sync();
  if (is_read && strip.rank == 0 && threadIdx.x == 0)
    ptx::store_release(job.published + strip.matrix, strip.epoch + strip.index + 1);
  if (strip.holds_diagonal() && left + own_column() < job.extent.reflectors())
    strip.tau()[own_column()] = own.tau;
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    if (k < strip.live)
      strip.rows.store(k, job.tensors.h + strip.offset(), strip.window(), strip.stages()[k]);
  }
}

}  // namespace qr::strips
