// Stores of 4 bytes.
#pragma once

namespace ptx {

// For data that nothing will read soon: it is the first to leave L2.
__device__ __forceinline__ void store_streaming(float* to, float value) {
  asm volatile("st.global.cs.f32 [%0], %1;" ::"l"(to), "f"(value) : "memory");
}

}  // namespace ptx
