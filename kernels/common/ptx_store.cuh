// Stores of 16 bytes. A plain assignment may be split into four.
#pragma once

namespace ptx {

__device__ __forceinline__ void store(uint4* to, uint4 value) {
  asm volatile("st.global.wb.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(value.x), "r"(value.y),
               "r"(value.z), "r"(value.w)
               : "memory");
}

// For data that nothing will read soon: it is the first to leave L2.
__device__ __forceinline__ void store_streaming(float4* to, float4 value) {
  asm volatile("st.global.cs.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(value.x), "f"(value.y),
               "f"(value.z), "f"(value.w)
               : "memory");
}

}  // namespace ptx
