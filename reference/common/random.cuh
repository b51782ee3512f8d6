// Counter-based random numbers: each depends only on a key, a stream and an index, so any part
// of an input can be made, or made again, by any thread.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

// cuRAND's Philox is device-only unless told otherwise.
#define QUALIFIERS static inline __host__ __device__
#include <curand_philox4x32_x.h>
#undef QUALIFIERS

#include "common/parallel.cuh"

namespace podium::reference {

class Random {
 public:
  __host__ __device__ Random(std::uint64_t key, unsigned stream) : key_(key), stream_(stream) {}

  [[nodiscard]] __host__ __device__ uint4 bits(Index index) const {
    return curand_Philox4x32_10(
        {static_cast<unsigned>(index), static_cast<unsigned>(index >> 32), stream_, 0},
        {static_cast<unsigned>(key_), static_cast<unsigned>(key_ >> 32)});
  }

  // Strictly between 0 and 1.
  [[nodiscard]] __host__ __device__ double uniform(Index index) const {
    return (bits(index).x + 0.5) * 0x1p-32;
  }

  // Normal numbers 4·group to 4·group + 3, by the Box-Muller transform.
  __host__ __device__ void normals(Index group, float (&out)[4]) const {
    const uint4 word = bits(group);
    normal_pair(word.x, word.y, out[0], out[1]);
    normal_pair(word.z, word.w, out[2], out[3]);
  }

  [[nodiscard]] __host__ __device__ float normal(Index index) const {
    const uint4 word = bits(index / 4);
    const bool upper = index % 4 >= 2;
    float even = 0;
    float odd = 0;
    normal_pair(upper ? word.z : word.x, upper ? word.w : word.y, even, odd);
    return index % 2 == 0 ? even : odd;
  }

 private:
  __host__ __device__ static void normal_pair(unsigned for_radius, unsigned for_angle, float& x,
                                              float& y) {
    const float radius = sqrtf(-2 * logf((static_cast<float>(for_radius) + 0.5F) * 0x1p-32F));
    sincosf(static_cast<float>(for_angle) * (6.2831853F * 0x1p-32F), &y, &x);
    x *= radius;
    y *= radius;
  }

  std::uint64_t key_;
  unsigned stream_;
};

// Value i of n that fall geometrically from 1 to 10^-decades.
__host__ __device__ inline double ramp(double decades, Index i, Index n) {
  return n == 1 ? 1 : exp10(-decades * static_cast<double>(i) / static_cast<double>(n - 1));
}

}  // namespace podium::reference
