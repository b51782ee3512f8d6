#pragma once

// The nearest number with tf32's ten bits of fraction.
__device__ inline float tf32(float value) {
  return __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1FFFU);
}
