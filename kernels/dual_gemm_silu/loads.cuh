// One thread asks TMA for the operands, two steps ahead of the products.
#pragma once

#include "../common/ptx_signal.cuh"
#include "../common/ptx_tma.cuh"
#include "layout.cuh"

namespace dual_gemm_silu {

struct Maps {
  CUtensorMap a;  // expanded
  CUtensorMap b[2];
  CUtensorMap sfb[2];
};

template <class Config>
__device__ __forceinline__ void load_b(Layout<Config>& shared, const Maps& maps, const Place& place,
                                       int step) {
  auto& stage = shared.stages[step % kStages];
  ptx::Mbarrier& filled = shared.b_filled[step % kStages];
  const int depth = place.first_step + step;
  filled.arrive_expecting(sizeof stage.b + sizeof stage.sfb);
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    ptx::load_box(stage.b[side], maps.b[side], place.b_row, depth * kCodeBytes, filled);
    ptx::load_box(stage.sfb[side], maps.sfb[side], place.b_row, depth * kScaleBytes, filled);
  }
}

template <class Config>
__device__ __forceinline__ void load_operands(Layout<Config>& shared, const Maps& maps,
                                              const Place& place) {
  for (int step = 0; step < min(kStages, place.steps); ++step) load_b(shared, maps, place, step);
  ptx::wait_for_previous_launch();
  typename Layout<Config>::Parts::Cursor at;
#pragma unroll 1
  for (int step = 0; step < place.steps; ++step) {
#pragma unroll
    for (int part = 0; part < kParts; ++part, at.advance()) {
      auto& to = shared.stages[step % kStages].a[part];
      shared.parts.wait_emptied(at);
      shared.parts.filled[at.slot].arrive_expecting(sizeof to);
      ptx::load_box(to, maps.a, place.a_row, (place.first_step + step) * kDepth + part * kPartDepth,
                    shared.parts.filled[at.slot]);
      // Whoever has done with part 2 has read the last of that step's codes.
      if (part == 2 && step >= kStages) load_b(shared, maps, place, step);
    }
  }
}

}  // namespace dual_gemm_silu
