// A warp-wide matrix product whose result is rounded to fp16, and so is ready to be an operand.
// Lanes hold what they do in ptx_mma.cuh.
#pragma once

namespace ptx {

// a[16×16] · b[8×16]ᵀ: a lane's two values of row g, then of row g + 8.
__device__ __forceinline__ uint2 mma_to_f16(uint2 a_top, uint2 a_bottom, uint2 b) {
  uint2 result{};
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, "
      "{%8, %8};"
      : "=r"(result.x), "=r"(result.y)
      : "r"(a_top.x), "r"(a_bottom.x), "r"(a_top.y), "r"(a_bottom.y), "r"(b.x), "r"(b.y), "r"(0));
  return result;
}

}  // namespace ptx
