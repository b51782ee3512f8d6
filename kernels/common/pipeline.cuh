// What the warp-specialised kernels share, above all a ring of shared-memory slots that some warps
// fill and others empty.
#pragma once

#include "ptx_mbarrier.cuh"
#include "warp.cuh"

namespace common {

constexpr int kMostSharedBytes = 227 * 1024;  // of a block on Hopper

// The bits of a pair of 16-bit values, or the reverse.
template <class To, class From>
__device__ __forceinline__ To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

template <int kSlots>
struct Ring {
  // Each warp walks round the ring with a cursor of its own.
  struct Cursor {
    int slot = 0;
    unsigned lap = 0;  // modulo 2

    __device__ __forceinline__ void advance() {
      if (++slot < kSlots) return;
      slot = 0;
      lap ^= 1;
    }
  };

  ptx::Mbarrier filled[kSlots];
  ptx::Mbarrier emptied[kSlots];

  __device__ __forceinline__ void init(unsigned fillers, unsigned emptiers) {
    for (auto& barrier : filled) barrier.init(fillers);
    for (auto& barrier : emptied) barrier.init(emptiers);
  }

  __device__ __forceinline__ void wait_filled(Cursor at) { filled[at.slot].wait(at.lap); }

  // On the first lap, this returns at once.
  __device__ __forceinline__ void wait_emptied(Cursor at) { emptied[at.slot].wait(at.lap ^ 1); }
};

}  // namespace common
