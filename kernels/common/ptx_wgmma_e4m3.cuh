// Hopper's warpgroup-wide products in FP8.
#pragma once

#include "ptx_wgmma_widths.cuh"

namespace ptx {

// clang-format off
// d[64×n] = a[64×32] · b[n×32]ᵀ in e4m3, plus what d held if kAdd.
#define PTX_DEFINE_WGMMA_E4M3(n, operands)                                                        \
  template <bool kAdd>                                                                            \
  __device__ __forceinline__ void wgmma_e4m3(float (&d)[(n) / 2], std::uint64_t a, std::uint64_t b) { \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k32.f32.e4m3.e4m3 {" PTX_NAMES_##n "}, " \
                 operands ", 1, 1;" : PTX_SUMS_##n : "l"(a), "l"(b), "n"(int{kAdd}));             \
  }
PTX_DEFINE_WGMMA_E4M3(32, "%16, %17, %18")
PTX_DEFINE_WGMMA_E4M3(64, "%32, %33, %34")
PTX_DEFINE_WGMMA_E4M3(88, "%44, %45, %46")
PTX_DEFINE_WGMMA_E4M3(128, "%64, %65, %66")
// clang-format on

}  // namespace ptx
