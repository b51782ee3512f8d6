// Tensor-core results, written to shared memory.
#pragma once

#include "ptx_memory.cuh"

namespace ptx {

// Four 8×8 matrices of 16-bit values. Lane 8·m + r names row r of matrix m, and lane 4·g + t gives
// values 2t and 2t + 1 of row g of each.
__device__ __forceinline__ void store_matrices(void* row, const unsigned (&words)[4]) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
      "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
      : "memory");
}

// The same, but lane 4·g + t gives value g of rows 2t and 2t + 1.
__device__ __forceinline__ void store_matrices_transposed(void* row, const unsigned (&words)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                   shared_address(row)),
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
}

}  // namespace ptx
