#pragma once

#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <stdexcept>

namespace common {

// Describes a row-major fp16 matrix to TMA, in swizzled boxes of `box_rows` rows of 64 values.
// L2 fetches `fetch_bytes` (128 or 256) on a miss.
inline CUtensorMap tensor_map(const __half* data, std::uint64_t rows, std::uint64_t cols,
                              unsigned box_rows, int fetch_bytes) {
  const cuuint64_t extents[]{cols, rows};
  const cuuint64_t row_bytes[]{cols * sizeof(__half)};
  const cuuint32_t box[]{64, box_rows};
  const cuuint32_t steps[]{1, 1};
  CUtensorMap map;
  if (cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, const_cast<__half*>(data),
                             extents, row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                             CU_TENSOR_MAP_SWIZZLE_128B,
                             fetch_bytes == 256 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                                : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
    throw std::runtime_error("the driver refused a tensor map");
  }
  return map;
}

}  // namespace common
