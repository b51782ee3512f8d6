// e2m1 codes times e4m3 scales, made into fp16 without rounding.
//
// A code's three magnitude bits, placed at bits 9 to 11 of an fp16 number, give its value times
// 2^-14, subnormal code included. The scale can take back 2^7 of that and no more, since 448·2^8
// overflows. Every result is then a multiple of 2^-17 with at most six significant bits, which fp16
// holds exactly; the rest of the factor comes off the fp32 sums.
#pragma once

#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "../common/pipeline.cuh"
#include "../common/ptx_bits.cuh"

namespace dual_gemm_silu {

constexpr float kSumsToProducts = 0x1p14F;  // 2^7 for each operand

// Scale `index` of the four in a word, times 2^7, in both halves.
__device__ __forceinline__ __half2 decode_scale(unsigned scales, int index) {
  const auto two = static_cast<__nv_fp8x2_storage_t>(scales >> (index / 2 * 16));
  const __half2 pair = __hmul2(__nv_cvt_fp8x2_to_halfraw2(two, __NV_E4M3), __float2half2_rn(128));
  return index % 2 == 0 ? __low2half2(pair) : __high2half2(pair);
}

constexpr unsigned kSigns = 0x80808080;

// Two codes whose signs are at bit 15 and magnitudes at bits 9 to 11 of each half, among strays.
__device__ __forceinline__ unsigned scale_placed(unsigned placed, const __half2& scale) {
  return common::same_bits<unsigned>(
      __hmul2(common::same_bits<__half2>(placed & 0x8E008E00), scale));
}

// Codes i and i + 4 of the eight in a word. A sum over k takes any order, so long as both operands
// agree.
__device__ __forceinline__ unsigned decode_pair(unsigned codes, unsigned i, const __half2& scale) {
  const unsigned raised = codes << (12 - 4 * i);
  return scale_placed(ptx::select_bits(kSigns, raised, raised >> 3), scale);
}

// All four pairs, in fewer instructions: each selection places four codes.
__device__ __forceinline__ void decode(unsigned codes, const __half2& scale, unsigned (&pairs)[4]) {
  const unsigned odd = ptx::select_bits(kSigns, codes, codes >> 3);
  const unsigned even = ptx::select_bits(kSigns, codes << 4, codes << 1);
  const unsigned placed[]{even << 8, odd << 8, even, odd};
#pragma unroll
  for (int i = 0; i < 4; ++i) pairs[i] = scale_placed(placed[i], scale);
}

}  // namespace dual_gemm_silu
