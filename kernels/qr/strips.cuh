// Left-looking blocked QR in one launch. A block, or a cluster for tall matrices, reads one strip
// into registers, applies every earlier panel as soon as it is published, factors the strip and
// publishes it in turn. The matrix is read once and written once.
//
// Strips are handed out by tickets, each after those that it needs. Whoever is waited for is
// therefore already running, however few blocks fit on the device together.
#pragma once

#include "earlier_panels.cuh"
#include "own_panel.cuh"
#include "strip_order.cuh"

namespace qr::strips {

template <class Strip>
__device__ __forceinline__ void take_ticket(Strip& strip) {
  const auto& job = strip.job;
  if (threadIdx.x == 0 && strip.rank == 0) strip.shared.ticket = atomicAdd(job.tickets, 1ULL);
  strip.shared.sums.init(strip.warp);
  strip.shared.tile_sums.init();
  Strip::sync();
  const unsigned long long ticket = Strip::in_block(&strip.shared.ticket, 0);
  const int in_call = static_cast<int>(ticket % (job.batch * job.extent.strips()));
  const Place place = place_of(in_call, job.batch, job.extent.strips(), job.lag);
  strip.matrix = __shfl_sync(kAllLanes, place.matrix, 0);
  strip.index = __shfl_sync(kAllLanes, place.index, 0);
  strip.epoch = ticket - in_call;
}

template <class Config, class Accuracy, class Extent>
__global__ void __launch_bounds__(32 * Config::kWarps, Config::kBlocksPerSm)
    geqrf(const __grid_constant__ Job<Extent> job) {
  Strip<Config, Extent> strip{job, ptx::dynamic_shared<Shared<Config>>()};
  take_ticket(strip);
  strip.rows.load(job.tensors.a + strip.offset(), strip.window(),
                  reinterpret_cast<float (*)[kWidth]>(strip.shared.v[strip.warp]));
  const auto [largest, magnitudes] =
      strip.over_rows(0, {strip.rows.largest(), Accuracy::kSumsApart ? strip.rows.sizes().x : 0},
                      [](float2 p, float2 q) { return float2{fmaxf(p.x, q.x), p.y + q.y}; });
  if constexpr (Accuracy::kSumsApart)
    strip.is_peaked =
        __any_sync(kAllLanes, column_is_peaked(largest, magnitudes, job.extent.rows()));
  const float scale = scale_for(largest);
#pragma unroll
  for (int k = 0; k < Config::kChunks; ++k) strip.rows.scale(k, scale);

  // Those to the right of a wide matrix's diagonal only become columns of R.
  const bool is_panel = !Extent::kIsGeneral || strip.index < job.extent.panels();
  const bool is_zero = __all_sync(kAllLanes, largest == 0);
  if (!is_zero) {
    apply_earlier_panels<Accuracy>(strip);
  } else if (is_panel && strip.index > 0) {
    wait_for_panel(strip, strip.index - 1);  // zeros stay zeros, but panels are published in order
  }
  float unscale = inverse_of_scale(scale);
  retire_upper_chunks(strip, unscale);
  if (!is_panel) return strip.sync();  // peers may still be reading this block's shared memory
  if (job.extent.is_unread(strip.index) && strip.index + 1 == job.extent.chunks()) {
    factor_corner(strip, unscale);
    return strip.sync();
  }

  Reflector own{};
  if (is_zero) {
    write_zero_t(strip);
  } else if (!factor_from_gram<Accuracy>(strip, own, unscale)) {
    factor_by_columns(strip, own);
  }
  publish(strip, own, unscale);
}

}  // namespace qr::strips
