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
  const Place place =
      place_of(in_call, job.batch, job.extent.strips(), Strip::Config::kMayPair ? job.lag : 0);
  strip.matrix = __shfl_sync(kAllLanes, place.matrix, 0);
  strip.index = __shfl_sync(kAllLanes, place.index, 0);
  strip.epoch = ticket - in_call;
}

template <class Config, class Accuracy, class Extent>
__global__ void __launch_bounds__(32 * Config::kWarps, Config::kBlocksPerSm)
    geqrf(const __grid_constant__ Job<Extent> job) {
  Strip<Config, Extent> strip{job, ptx::dynamic_shared<Shared<Config>>()};
  take_ticket(strip);
  strip.rows.load(job.tensors.a + strip.offset(), strip.window(), strip.stages(), [&] {
    if (threadIdx.x == 0) strip.shared.ready_at_start = count_published(strip);
  });
  // Scaling needs only the largest value, peaks the magnitudes too, and rounding all three.
  constexpr int kMeasures = kMayRound<Accuracy, decltype(strip)> ? 3 : Accuracy::kSumsApart ? 2 : 1;
  const Measures column = strip.template measure<kMeasures>();
  if constexpr (Accuracy::kSumsApart) {
    strip.is_peaked = __any_sync(kAllLanes, column_is_peaked(column, job.extent.rows()));
    strip.is_flat = __all_sync(kAllLanes, column_is_flat(column, job.extent.rows()));
  }

  // Those to the right of a wide matrix's diagonal only become columns of R.
  const bool is_panel = !Extent::kIsGeneral || strip.index < job.extent.panels();
  const bool is_zero = __all_sync(kAllLanes, column.largest == 0);
  if (!is_zero) {
    apply_earlier_panels<Accuracy>(strip, column, strip.shared.ready_at_start);
  } else if (is_panel && strip.index > 0) {
    wait_for_panel(strip, strip.index - 1);  // zeros stay zeros, but panels are published in order
  }
  float unscale = inverse_of_scale(scale_for(column.largest));
  retire_upper_chunks(strip, unscale);
  if (!is_panel) return strip.sync();  // peers may still be reading this block's shared memory
  if (job.extent.is_unread(strip.index) && strip.index + 1 == job.extent.chunks()) {
    factor_corner(strip, unscale);
    return strip.sync();
  }

  Reflector own{};
  const bool is_from_gram = !is_zero && factor_from_gram<Accuracy>(strip, own, unscale);
  if (is_zero) {
    write_zero_t(strip);
  } else if (!is_from_gram) {
    factor_by_columns(strip, own);
  }
  publish(strip, own, unscale, is_from_gram);
}

}  // namespace qr::strips
