// Stores to global memory, each one instruction. A plain assignment of 16 bytes may be split in
// four.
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

__device__ __forceinline__ void store_streaming(float* to, float value) {
  asm volatile("st.global.cs.f32 [%0], %1;" ::"l"(to), "f"(value) : "memory");
}

}  // namespace ptx
