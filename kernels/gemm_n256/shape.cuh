#pragma once

#include <podium/gemm_n256.h>

namespace gemm_n256 {

using podium::gemm_n256::Args;

constexpr int kN = 256;
constexpr int kK = 7168;

__device__ __forceinline__ void add(float4& sum, float4 more) {
  sum = {sum.x + more.x, sum.y + more.y, sum.z + more.z, sum.w + more.w};
}

}  // namespace gemm_n256
