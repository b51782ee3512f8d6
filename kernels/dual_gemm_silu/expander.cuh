// One warpgroup expands A into shared memory, a row to a thread and up to a step ahead of the
// products. Its first thread also asks TMA for the packed operands.
#pragma once

#include "../common/ptx_tma.cuh"
#include "decode.cuh"
#include "layout.cuh"

namespace dual_gemm_silu {

struct Maps {
  CUtensorMap a;
  CUtensorMap sfa;
  CUtensorMap b[2];
  CUtensorMap sfb[2];
};

template <class Config>
__device__ __forceinline__ void load_step(Layout<Config>& shared, const Maps& maps,
                                          const Place& place, int step) {
  if (step >= place.steps) return;
  auto& stage = shared.stages[step % kStages];
  ptx::Mbarrier& filled = shared.stage_filled[step % kStages];
  const int depth = place.first_step + step;
  filled.arrive_expecting(sizeof stage);
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    ptx::load_box(stage.b[side], maps.b[side], place.b_row, depth * kCodeBytes, filled);
    ptx::load_box(stage.sfb[side], maps.sfb[side], place.b_row, depth * kScaleBytes, filled);
  }
  ptx::load_box(stage.a, maps.a, place.a_row, depth * kCodeBytes, filled);
  ptx::load_box(stage.sfa, maps.sfa, place.a_row, depth * kScaleBytes, filled);
}

template <class Config>
__device__ __forceinline__ void expand_a(Layout<Config>& shared, const Maps& maps,
                                         const Place& place) {
  const unsigned row = threadIdx.x % kRows;
  if (row == 0) {
    for (int step = 0; step < kStages - 1; ++step) load_step(shared, maps, place, step);
  }
  common::Ring<kStages>::Cursor at;
#pragma unroll 1
  for (int step = 0; step < place.steps; ++step, at.advance()) {
    const auto& stage = shared.stages[at.slot];
    shared.stage_filled[at.slot].wait(at.lap);
    const uint4 all = *reinterpret_cast<const uint4*>(stage.sfa[row]);
    const unsigned scales[]{all.x, all.y, all.z, all.w};
    unsigned codes[4][4];  // by quarter
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      if (part % 2 == 0) {
#pragma unroll
        for (int t = 0; t < 4; ++t) read_codes(stage.a, row, t, part / 2, codes[t]);
      }
      shared.parts.wait_emptied({part, step % 2U});
#pragma unroll
      for (int word = 0; word < 2; ++word) {
        unsigned pairs[4][4];
#pragma unroll
        for (int t = 0; t < 4; ++t)
          decode(codes[t][part % 2 * 2 + word], decode_scale(scales[t], part), pairs[t]);
        // A chunk is multiplied by one register of four neighbouring lanes.
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          *reinterpret_cast<uint4*>(
              &shared.expanded[part][row][ptx::swizzled_chunk(row, 4 * word + i)]) = {
              pairs[0][i], pairs[1][i], pairs[2][i], pairs[3][i]};
        }
      }
      ptx::fence_async_proxy();
      __syncwarp();
      if (row % 32 == 0) shared.parts.filled[part].arrive();
    }
    // The last wait saw every product of the step before, so nobody reads that step's stage now.
    if (row == 0) load_step(shared, maps, place, step + kStages - 1);
  }
}

}  // namespace dual_gemm_silu
