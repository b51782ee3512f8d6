// Brings a strip up to date: applies each panel to its left, as soon as that is published.
#pragma once

#include "apply_panel.cuh"

namespace qr::strips {

// How many of the matrix's panels are published by now.
template <class Strip>
__device__ __forceinline__ int count_published(Strip& strip) {
  const std::uint64_t seen = ptx::load_acquire(strip.job.published + strip.matrix);
  return seen > strip.epoch ? static_cast<int>(seen - strip.epoch) : 0;
}

// Returns how many panels are published, once this one is.
template <class Strip>
__device__ __forceinline__ int wait_for_panel(Strip& strip, int panel) {
  if (threadIdx.x == 0) {
    int ready = 0;
    while (ready <= panel) ready = count_published(strip);
    strip.shared.ready = ready;
  }
  __syncthreads();
  return strip.shared.ready;
}

// Applies `source` and moves it on. `ready` counts the panels known to be published. If this is one
// of them, its V and T are on their way.
template <class Accuracy, bool kSplit, class Strip>
__device__ __forceinline__ void apply(Strip& strip, Panel& source, int& ready, bool next_is_split) {
  const int panel = source.index;
  if (panel == ready) {
    ready = wait_for_panel(strip, panel);
    fetch_t(strip, source);
    fetch_v(strip, source, kSplit);
  }
  source = source.next(strip.job.extent.chunks());
  const bool next_is_ready = source.index < ready;
  const bool active = strip.touches(panel);
  if (!kSplit || !active) wait_for_panel_copies();
  if (next_is_ready) {
    if constexpr (kSplit) {
      prefetch_v(strip, source, next_is_split);
    } else {
      fetch_v(strip, source, false);
    }
  }
  if (active) {
    if (Accuracy::kSumsApart && strip.is_peaked) {
      project_onto_v<kSplit, Accuracy::kSumsApart>(strip, panel);
    } else {
      project_onto_v<kSplit, false>(strip, panel);
    }
  }
  multiply_by_t<Accuracy, kSplit, false>(strip, panel, panel);
  if (next_is_ready) fetch_t(strip, source);
  if (active) {
    correct_rows<kSplit>(strip, panel, [&](int k) {
      if (kSplit && next_is_ready) fetch_v(strip, source, k, next_is_split);
    });
  }
}

template <class Accuracy, class Strip>
constexpr bool kMayRound = Accuracy::kMayRound && Strip::Config::kMostRows >= kLeastRoundedSize;

// How many of the first panels are applied with split products.
template <class Accuracy, class Strip>
__device__ __forceinline__ int count_split_panels(const Strip& strip, const Measures& column,
                                                  int panels) {
  const int rows = strip.job.extent.rows();
  if (!kMayRound<Accuracy, Strip> || rows < kLeastRoundedSize || panels == 0) return panels;
  if (!__all_sync(kAllLanes, column_bears_rounding(column, rows))) return panels;
  return rows < kLeastWhollyRoundedSize ? 1 : 0;
}

// Also scales the strip, while the first panel is on its way. `ready` panels are known to be
// published.
template <class Accuracy, class Strip>
__device__ __forceinline__ void apply_earlier_panels(Strip& strip, const Measures& column,
                                                     int ready) {
  const int panels = strip.job.extent.panels_before(strip.index);
  const int split_panels = count_split_panels<Accuracy>(strip, column, panels);
  Panel panel = panel_of(strip, 0);
  if (ready > 0) {
    fetch_t(strip, panel);
    fetch_v(strip, panel, split_panels > 0);
  }
#pragma unroll
  for (int k = 0; k < Strip::kChunks; ++k) strip.rows.scale(k, scale_for(column.largest));
  while (panel.index < split_panels)
    apply<Accuracy, true>(strip, panel, ready, panel.index + 1 < split_panels);
  if constexpr (kMayRound<Accuracy, Strip>) {
    while (panel.index < panels) apply<Accuracy, false>(strip, panel, ready, false);
  }
}

}  // namespace qr::strips
