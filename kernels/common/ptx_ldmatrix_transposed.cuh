// Tensor-core operands, transposed on their way from shared memory.
#pragma once

#include "ptx_memory.cuh"

namespace ptx {

// As load_matrices, but lane 4·g + t gets value g of rows 2t and 2t + 1 of each matrix.
__device__ __forceinline__ uint4 load_matrices_transposed(const void* row) {
  uint4 words{};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(shared_address(row))
               : "memory");
  return words;
}

}  // namespace ptx
