// Small values passed between the blocks of a cluster.
#pragma once

#include "ptx_mbarrier.cuh"

namespace ptx {

// Stores into another block's shared memory, and counts the 8 bytes at its barrier.
__device__ __forceinline__ void send_to_peer(float2 value, float2* to, Mbarrier& barrier,
                                             unsigned rank) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::
          "r"(peer_address(to, rank)),
      "f"(value.x), "f"(value.y), "r"(peer_address(&barrier, rank))
      : "memory");
}

}  // namespace ptx
