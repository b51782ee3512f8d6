// The tensor memory accelerator: a box of a matrix, copied to shared memory by one instruction.
#pragma once

#include <cuda.h>

#include "ptx_mbarrier.cuh"

namespace ptx {

__device__ __forceinline__ void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Whatever lies outside the matrix arrives as zeros.
__device__ __forceinline__ void load_box(void* to, const CUtensorMap& map, int row, int col,
                                         Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
      "%3}], [%4];" ::"r"(shared_address(to)),
      "l"(&map), "r"(col), "r"(row), "r"(shared_address(&barrier))
      : "memory");
}

// The same, to this place and barrier in every block of the cluster whose bit is set.
__device__ __forceinline__ void multicast_box(void* to, const CUtensorMap& map, int row, int col,
                                              Mbarrier& barrier, std::uint16_t ranks) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
      "cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
      "l"(&map), "r"(col), "r"(row), "r"(shared_address(&barrier)), "h"(ranks)
      : "memory");
}

}  // namespace ptx
