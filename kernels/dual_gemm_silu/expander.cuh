// A first launch expands A to fp16 in the workspace, in the order of k that layout.cuh gives. Every
// column of tiles would otherwise decode it again, with instructions that the products wait for.
#pragma once

#include "../common/launch.cuh"
#include "../common/ptx_signal.cuh"
#include "../common/ptx_store.cuh"
#include "decode.cuh"
#include "layout.cuh"

namespace dual_gemm_silu {

constexpr int kExpanderThreads = 256;
constexpr int kRunsOfAWarp = 4;  // a run is one step of one row

// A lane makes one chunk of 16 bytes, which one register of four neighbouring lanes will multiply:
// the same pair of codes from the same word of each quarter.
__global__ __launch_bounds__(kExpanderThreads) void expand_a(const unsigned* __restrict__ codes,
                                                             const uint4* __restrict__ scales,
                                                             uint4* expanded) {
  ptx::let_next_launch_start();
  const unsigned lane = threadIdx.x % 32;
  const unsigned word = lane / 4;
  const std::int64_t first =
      (std::int64_t{blockIdx.x} * (kExpanderThreads / 32) + threadIdx.x / 32) * kRunsOfAWarp;
  uint4 chunks[kRunsOfAWarp];
#pragma unroll
  for (int i = 0; i < kRunsOfAWarp; ++i) {
    const uint4 by_quarter = scales[first + i];
    const auto pair = [&](int quarter, unsigned four_scales) {
      return decode_pair(codes[32 * (first + i) + 8 * quarter + word], lane % 4,
                         decode_scale(four_scales >> (word / 2 * 8), 0));
    };
    chunks[i] = {pair(0, by_quarter.x), pair(1, by_quarter.y), pair(2, by_quarter.z),
                 pair(3, by_quarter.w)};
  }
#pragma unroll
  for (int i = 0; i < kRunsOfAWarp; ++i) ptx::store(&expanded[32 * (first + i) + lane], chunks[i]);
}

inline std::size_t expanded_bytes(const Shape& shape) {
  return shape.l * shape.m * shape.k * sizeof(podium::f16);
}

inline void launch_expander(const Args& args) {
  constexpr int kRunsOfABlock = kExpanderThreads / 32 * kRunsOfAWarp;
  static_assert(kRows % kRunsOfABlock == 0);
  const common::Launch launch{
      .grid = static_cast<unsigned>(args.l * args.m * (args.k / kDepth) / kRunsOfABlock),
      .threads = kExpanderThreads,
      .stream = args.stream};
  launch(expand_a, reinterpret_cast<const unsigned*>(args.a),
         reinterpret_cast<const uint4*>(args.sfa), static_cast<uint4*>(args.workspace));
}

}  // namespace dual_gemm_silu
