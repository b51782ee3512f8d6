// Warp-wide matrix products. Lane 4·g + t holds parts of rows g and g + 8 of a, of row g of b, and
// the sums (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1).
#pragma once

namespace ptx {

// sums[16×8] += a[16×16] · b[8×16]ᵀ in fp16.
__device__ __forceinline__ void mma_f16(float4& sums, uint2 a_top, uint2 a_bottom, uint2 b) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
      "%9}, {%0, %1, %2, %3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(a_top.x), "r"(a_bottom.x), "r"(a_top.y), "r"(a_bottom.y), "r"(b.x), "r"(b.y));
}

// The same, 32 deep, where a lane holds 8 neighbouring values of each row just as they lie in
// memory. That is not the order the instruction names, but a dot product only needs both sides to
// agree.
__device__ __forceinline__ void mma_f16(float4& sums, uint4 a_top, uint4 a_bottom, uint4 b) {
  mma_f16(sums, uint2{a_top.x, a_top.y}, uint2{a_bottom.x, a_bottom.y}, uint2{b.x, b.y});
  mma_f16(sums, uint2{a_top.z, a_top.w}, uint2{a_bottom.z, a_bottom.w}, uint2{b.z, b.w});
}

}  // namespace ptx
