// Tensor-core operands, read from shared memory.
#pragma once

#include "ptx_memory.cuh"

namespace ptx {

// Four 8×8 matrices of 16-bit values. Lane 8·m + r names row r of matrix m, and lane 4·g + t gets
// values 2t and 2t + 1 of row g of each.
__device__ __forceinline__ uint4 load_matrices(const void* row) {
  uint4 words{};
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(shared_address(row))
               : "memory");
  return words;
}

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
