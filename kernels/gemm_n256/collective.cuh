// Many rows, by CUTLASS.
#pragma once

#include "../common/cutlass_gemm.cuh"
#include "shape.cuh"

namespace gemm_n256 {

template <class Config>
auto gemm(const Args& args) {
  using Math = collective::Product<cutlass::half_t, cutlass::half_t>;
  return collective::Gemm<Config, Math>({args.m, kN, kK, 1}, args.a, args.b, args.c);
}

}  // namespace gemm_n256
