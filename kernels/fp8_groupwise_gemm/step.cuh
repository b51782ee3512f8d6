// One step of a warpgroup's 64 rows: the tensor cores form a 128-deep product from zero, and it is
// added, times its two scales, to sums in fp32.
#pragma once

#include "../common/ptx_wgmma_e4m3.cuh"
#include "../common/swizzle.cuh"
#include "layout.cuh"

namespace fp8_groupwise_gemm {

// The descriptors of a warpgroup's rows of a, and of b, in one stage.
struct Operands {
  std::uint64_t a;
  std::uint64_t b;
};

template <class Config>
__device__ __forceinline__ Operands in_slot(Operands first, int slot) {
  const unsigned bytes = slot * sizeof(typename Layout<Config>::Stage);
  return {ptx::tile_after(first.a, bytes), ptx::tile_after(first.b, bytes)};
}

template <class Config>
using Product = float[Layout<Config>::kPieceCols / 2];

template <class Config>
__device__ __forceinline__ void start_product(Product<Config>& product, Operands stage, int piece) {
  const std::uint64_t a = stage.a;
  const std::uint64_t b = ptx::tile_after(stage.b, piece * Layout<Config>::kPieceCols * kDepth);
  ptx::pin(product);
  ptx::wgmma_fence();
  ptx::wgmma_e4m3<false>(product, a, b);
#pragma unroll
  for (unsigned depth = 32; depth < kDepth; depth += 32)
    ptx::wgmma_e4m3<true>(product, ptx::tile_after(a, depth), ptx::tile_after(b, depth));
  ptx::wgmma_commit();
  __syncwarp();  // or ptxas reads the scales between two wgmmas, and stalls the second
}

// A thread's two rows, and each run of columns.
template <class Config>
struct StepScales {
  using L = Layout<Config>;

  float rows[2];
  float runs[L::kRuns];

  __device__ __forceinline__ void read(const L& shared, int slot, int warp) {
    const auto& scales = shared.scales[slot];
    const unsigned row = warp * kWarpRows + threadIdx.x % 32 / 4;
    rows[0] = scales.a[row];
    rows[1] = scales.a[row + 8];
#pragma unroll
    for (int run = 0; run < L::kRuns; ++run) runs[run] = scales.b[run];
  }

  template <int kPhase = 0>
  __device__ __forceinline__ void add(Product<Config>& product, int piece,
                                      Sums<Config>& sums) const {
    ptx::pin(product);
#pragma unroll
    for (int i = 0; i < L::kPieceCols / 2; ++i) {
      const int sum = piece * L::kPieceCols / 2 + i;
      const int run = 2 * sum / L::kRunCols;
      const int first_alike = run - (kPhase + run) % L::kPhases;
      sums[sum] += rows[i / 2 % 2] * runs[first_alike > 0 ? first_alike : 0] * product[i];
    }
  }
};

// Hands a slot back to all who fill it.
template <class Config>
__device__ __forceinline__ void release(Layout<Config>& shared, int slot) {
  const unsigned lane = threadIdx.x % 32;
  __syncwarp();  // every lane has read its scales
  if constexpr (Config::kSharers == 1) {
    if (lane == 0) shared.ring.emptied[slot].arrive();
  } else {
    if (lane < Config::kSharers) shared.ring.emptied[slot].arrive_at(lane);
  }
}

}  // namespace fp8_groupwise_gemm
