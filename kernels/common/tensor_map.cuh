// Describes row-major matrices of 1-byte or 2-byte values to TMA.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <stdexcept>

namespace common {

// What one instruction copies. In shared memory, rows of 128 bytes are swizzled and others packed.
struct Box {
  unsigned rows;
  unsigned cols;
};

template <class T>
CUtensorMap encode_map(const T* data, unsigned rank, const cuuint64_t (&extents)[3], Box box,
                       int fetch_bytes) {
  static_assert(sizeof(T) <= 2);
  const cuuint64_t stride_bytes[]{extents[0] * sizeof(T), extents[1] * extents[0] * sizeof(T)};
  const cuuint32_t sides[]{box.cols, box.rows, 1};
  const cuuint32_t steps[]{1, 1, 1};
  CUtensorMap map;
  if (cuTensorMapEncodeTiled(
          &map, sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8,
          rank, const_cast<T*>(data), extents, stride_bytes, sides, steps,
          CU_TENSOR_MAP_INTERLEAVE_NONE,
          box.cols * sizeof(T) == 128 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
          fetch_bytes == 256 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                             : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
    throw std::runtime_error("the driver refused a tensor map");
  }
  return map;
}

// For load_box and multicast_box. L2 fetches `fetch_bytes` (128 or 256) on a miss.
template <class T>
CUtensorMap tensor_map(const T* data, std::uint64_t rows, std::uint64_t cols, Box box,
                       int fetch_bytes) {
  return encode_map(data, 2, {cols, rows, 1}, box, fetch_bytes);
}

// For store_box, which must stop at the last row of each matrix.
template <class T>
CUtensorMap batched_tensor_map(T* data, std::uint64_t batches, std::uint64_t rows,
                               std::uint64_t cols, Box box) {
  return encode_map(data, 3, {cols, rows, batches}, box, 128);
}

}  // namespace common
