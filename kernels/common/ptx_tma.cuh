// The tensor memory accelerator: a box of a matrix, copied by one instruction.
#pragma once

#include <cuda.h>

#include "ptx_mbarrier.cuh"
#include "umma.cuh"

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

// The same, for data that nothing will read again: it is the first to leave L2.
__device__ __forceinline__ void load_box_streaming(void* to, const CUtensorMap& map, int row,
                                                   int col, Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
      "[%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
      "l"(&map), "r"(col), "r"(row), "r"(shared_address(&barrier)),
      "l"(static_cast<std::uint64_t>(umma::Eviction::first))
      : "memory");
}

// As load_box, to this place and barrier in every block of the cluster whose bit is set.
__device__ __forceinline__ void multicast_box(void* to, const CUtensorMap& map, int row, int col,
                                              Mbarrier& barrier, std::uint16_t ranks) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
      "cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
      "l"(&map), "r"(col), "r"(row), "r"(shared_address(&barrier)), "h"(ranks)
      : "memory");
}

// Lets the copy engine and wgmma see this thread's stores to shared memory, from the next barrier
// on.
__device__ __forceinline__ void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Whatever lies outside the batch's matrix is dropped.
__device__ __forceinline__ void store_box(const void* from, const CUtensorMap& map, int batch,
                                          int row, int col) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&map),
      "r"(col), "r"(row), "r"(batch), "r"(shared_address(from))
      : "memory");
}

__device__ __forceinline__ void commit_stores() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Returns when this thread's committed stores have no more need of their shared memory.
__device__ __forceinline__ void wait_for_stores_to_read() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

}  // namespace ptx
