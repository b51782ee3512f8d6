// Bitwise operations that the compiler would make two instructions of.
#pragma once

namespace ptx {

// Bits of `chosen` where the mask has ones, and of `other` elsewhere.
__device__ __forceinline__ unsigned select_bits(unsigned mask, unsigned chosen, unsigned other) {
  unsigned result = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(result) : "r"(mask), "r"(chosen), "r"(other));
  return result;
}

}  // namespace ptx
