// Shared by every generated <podium/PROBLEM.h>. It stays light, since each build reads it.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>
#else
#include <podium/cpu_formats.h>
#endif

namespace podium {

// Each converts to and from float.
#ifdef __CUDACC__
using f16 = __half;
using bf16 = __nv_bfloat16;
using e4m3 = __nv_fp8_e4m3;
#else
using f16 = cpu::Narrow<std::uint16_t, 5, 10>;
using bf16 = cpu::Narrow<std::uint16_t, 8, 7>;
using e4m3 = cpu::Narrow<std::uint8_t, 4, 3>;
#endif

// Two 4-bit floats, the even index in the low half. Read them with e2m1_value.
using e2m1x2 = std::uint8_t;

// Element `index` of a packed array of e2m1 values.
#ifdef __CUDACC__
__host__ __device__
#endif
    inline float e2m1_value(const e2m1x2* packed, std::int64_t index) {
  const unsigned code = packed[index / 2] >> (index % 2 * 4);
  // Twice each of the eight magnitudes, one to a hexadecimal digit.
  const float magnitude = 0.5F * static_cast<float>((0xC8643210U >> (4 * (code & 7))) & 15);
  return (code & 8) != 0 ? -magnitude : magnitude;
}

}  // namespace podium
