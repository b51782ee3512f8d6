// Takes all who hold a strip through the method of from_gram.cuh.
#pragma once

#include <cfloat>

#include "strip.cuh"

namespace qr::strips {

// Leaves the strip's Gram matrix and its diagonal chunk in shared memory, and a split copy of
// every chunk in V's place.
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
  const auto square = [&] { return strip.shared.gram.at(own_column(), own_column()); };
  form_gram<Accuracy>(strip, strip.index);
  if (from_gram::is_well_scaled<Accuracy>(square(), rows)) [[likely]]
    return true;
  const float scale = from_gram::rescale_for(square(), rows);
  if (!__all_sync(kAllLanes, scale > 0 && unscale >= FLT_MIN * scale)) return false;
  unscale *= inverse_of_scale(scale);
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) strip.rows.scale(k, scale);
  form_gram<Accuracy>(strip, strip.index + 1);
  return from_gram::is_well_scaled<Accuracy>(square(), rows);
}

// Leaves the rows for publish() to form. Returns false, with the rows to 22 bits, if the
// strip is not well enough conditioned. Every block of a cluster takes the same steps on the same
// sums, and so decides alike.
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
  from_gram::Elimination(warp, shared.results)
      .run(shared.gram,
           Strip::in_block(&shared.diagonal, strip.index / Strip::kChunks % Strip::kBlocks));
  bool is_sound = true;
  if (warp < kTiles) {
    const from_gram::InverseTile tile(shared.results, warp);
    shared.wt.put(warp, tile.values(), 1);
    // Anything that is not a number says no.
    is_sound =
        tile.growth(shared.results, shared.gram) <= Accuracy::most_growth(rows, strip.is_flat);
  }
  const bool all_are_sound = __syncthreads_and(is_sound) != 0;
  // Nothing is kept of the rows, which leaves their registers to the elimination.
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) {
    strip.rows.clear(k);
    if (!all_are_sound && k < strip.live) from_gram::restore(strip.rows, k, shared.v[warp][k]);
  }
  if (!all_are_sound) return false;

  if (warp < from_gram::kWarps && strip.rank == 0)
    from_gram::write_t(shared.results, warp, strip.t_of(strip.index));
  own = from_gram::reflector_of(shared.results, own_column());
  return true;
}

}  // namespace qr::strips
