// Moves registers between the warpgroups of a block. Counts are per thread and multiples of 8, and
// the block as a whole keeps to what it was launched with.
#pragma once

namespace ptx {

template <int kCount>
__device__ __forceinline__ void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kCount));
}

// Waits until others have given up enough.
template <int kCount>
__device__ __forceinline__ void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kCount));
}

}  // namespace ptx
