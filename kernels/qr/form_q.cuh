// Q from the panels that strips.cuh has left in the workspace. A strip of Q starts as columns of
// the identity and takes in the panels from its own back to the first; later ones would not change
// it. No strip waits for another.
#pragma once

#include "apply_panel.cuh"

namespace qr::strips {

template <class Strip>
__device__ __forceinline__ void start_as_identity(Strip& strip, float scale) {
#pragma unroll
  for (int i = 0; i < 4 * Rows<Strip::kChunks>::kCount; ++i) {
    const int row = kWidth * strip.chunk + strip.rows.row(i / 4);
    const int col = kWidth * strip.index + 8 * (i % 4) + lane() / 4;
    strip.rows.at[i % 4][i / 4] = row == col ? scale : 0;
  }
}

// q is [batch][m][cols].
template <class Config>
__global__ void __launch_bounds__(32 * Config::kWarps, Config::kBlocksPerSm)
    orgqr(const __grid_constant__ Job<Rectangle> job, float* q, int cols) {
  constexpr float kScale = 4096;  // no element of Q exceeds 1, so fp16 still has room

  Strip<Config, Rectangle> strip{job, ptx::dynamic_shared<Shared<Config>>()};
  // A matrix's strips run together and share its panels in L2. The longest start first.
  const int strips = static_cast<int>(common::ceil_div(cols, kWidth));
  const int place = static_cast<int>(blockIdx.x / Config::kBlocks);
  strip.matrix = place / strips;
  strip.index = strips - 1 - place % strips;
  const int last = min(strip.index, job.extent.panels() - 1);

  fetch_t(strip, panel_of(strip, last));
  fetch_v(strip, panel_of(strip, last), true);
  strip.shared.tile_sums.init();
  start_as_identity(strip, kScale);
  strip.sync();
  for (int panel = last; panel >= 0; --panel) {
    if (panel > 0) prefetch_v(strip, panel_of(strip, panel - 1), true);
    if (strip.touches(panel)) {
      project_onto_v<true, true>(strip, panel);  // the identity's columns are peaked
    } else {
      wait_for_panel_copies();
    }
    multiply_by_t<FullAccuracy, true, true>(strip, panel, last - panel);
    if (panel > 0) fetch_t(strip, panel_of(strip, panel - 1));
    // Every warp, since the next panel reaches one chunk higher than this.
    correct_rows<true>(strip, panel, [&](int k) {
      if (panel > 0) fetch_v(strip, panel_of(strip, panel - 1), k, true);
    });
  }

  const int rows = job.extent.rows();
#pragma unroll
  for (int k = 0; k < Config::kChunks; ++k) {
    strip.rows.scale(k, 1 / kScale);
    strip.rows.store(k, q + std::int64_t{strip.matrix} * rows * cols,
                     {rows, cols, kWidth * strip.chunk, kWidth * strip.index}, strip.stages()[k]);
  }
  if constexpr (Config::kBlocks > 1) strip.sync();  // sums may still be on their way to peers
}

}  // namespace qr::strips
