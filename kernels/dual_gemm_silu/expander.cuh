// Two warpgroups expand A into shared memory, a row to a thread and up to a step ahead of the
// products. Each takes half of every step: one alone would have little time to spare, since its
// fences wait for stores that queue behind wgmma's reads. One thread also asks TMA for the
// operands.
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
                                         const Place& place, int half) {
  const unsigned row = threadIdx.x % kRows;
  const bool loads = half == 1 && row == 0;
  if (loads) {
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
    for (int t = 0; t < 4; ++t) read_codes(stage.a, row, t, half, codes[t]);
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      const int part = 2 * half + word / 2;
      if (word % 2 == 0) shared.parts.wait_emptied({part, step % 2U});
      unsigned pairs[4][4];
#pragma unroll
      for (int t = 0; t < 4; ++t)
        decode(codes[t][word], decode_scale(scales[t] >> (16 * half), word / 2), pairs[t]);
      // A chunk is multiplied by one register of four neighbouring lanes.
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        char* chunk = &shared.expanded[part][row][ptx::swizzled_chunk(row, word % 2 * 4 + i)];
        *reinterpret_cast<uint4*>(chunk) = {pairs[0][i], pairs[1][i], pairs[2][i], pairs[3][i]};
      }
      if (word % 2 == 1) {
        ptx::fence_async_proxy();
        __syncwarp();
        if (row % 32 == 0) shared.parts.filled[part].arrive();
      }
    }
    // The last wait saw every product of the step before, so nobody reads that step's stage now.
    if (loads) load_step(shared, maps, place, step + kStages - 1);
  }
}

}  // namespace dual_gemm_silu
