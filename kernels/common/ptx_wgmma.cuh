// Hopper's warpgroup-wide matrix products. An operand in shared memory is a swizzled_tile. Lane
// 4·g + t of warp w holds sums[4·j + 2·h + e] for row 16·w + 8·h + g and column 8·j + 2·t + e.
#pragma once

#include <cstdint>

namespace ptx {

__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int kStillPending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kStillPending) : "memory");
}

// Keeps the compiler from moving a use of these registers across a wgmma_wait or wgmma_fence.
template <int kCount>
__device__ __forceinline__ void pin(float (&sums)[kCount]) {
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

template <int kCount>
__device__ __forceinline__ void pin(unsigned (&operand)[kCount]) {
#pragma unroll
  for (unsigned& word : operand) asm volatile("" : "+r"(word)::"memory");
}

// An instruction lists every register, so the lists are built eight at a time.
// clang-format off
#define PTX_EIGHT(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3]), "+f"(d[(i) + 4]), "+f"(d[(i) + 5]), "+f"(d[(i) + 6]), "+f"(d[(i) + 7])
#define PTX_NAMES_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define PTX_SUMS_16 PTX_EIGHT(0)
#define PTX_NAMES_32 PTX_NAMES_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define PTX_SUMS_32 PTX_SUMS_16, PTX_EIGHT(8)
#define PTX_NAMES_48 PTX_NAMES_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define PTX_SUMS_48 PTX_SUMS_32, PTX_EIGHT(16)
#define PTX_NAMES_64 PTX_NAMES_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define PTX_SUMS_64 PTX_SUMS_48, PTX_EIGHT(24)
#define PTX_NAMES_80 PTX_NAMES_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define PTX_SUMS_80 PTX_SUMS_64, PTX_EIGHT(32)
#define PTX_NAMES_96 PTX_NAMES_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define PTX_SUMS_96 PTX_SUMS_80, PTX_EIGHT(40)
#define PTX_NAMES_112 PTX_NAMES_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define PTX_SUMS_112 PTX_SUMS_96, PTX_EIGHT(48)
#define PTX_NAMES_128 PTX_NAMES_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define PTX_SUMS_128 PTX_SUMS_112, PTX_EIGHT(56)
#define PTX_NAMES_144 PTX_NAMES_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define PTX_SUMS_144 PTX_SUMS_128, PTX_EIGHT(64)
#define PTX_NAMES_160 PTX_NAMES_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define PTX_SUMS_160 PTX_SUMS_144, PTX_EIGHT(72)
#define PTX_NAMES_176 PTX_NAMES_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define PTX_SUMS_176 PTX_SUMS_160, PTX_EIGHT(80)
#define PTX_NAMES_192 PTX_NAMES_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define PTX_SUMS_192 PTX_SUMS_176, PTX_EIGHT(88)
#define PTX_NAMES_208 PTX_NAMES_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define PTX_SUMS_208 PTX_SUMS_192, PTX_EIGHT(96)
#define PTX_NAMES_224 PTX_NAMES_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define PTX_SUMS_224 PTX_SUMS_208, PTX_EIGHT(104)

// d[64×n] += a[64×16] · b[n×16]ᵀ in fp16.
#define PTX_DEFINE_WGMMA(n, operands)                                                             \
  __device__ __forceinline__ void wgmma_f16(float (&d)[(n) / 2], std::uint64_t a, std::uint64_t b) { \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 {" PTX_NAMES_##n "}, "   \
                 operands ", 1, 1, 1, 0, 0;" : PTX_SUMS_##n : "l"(a), "l"(b));                    \
  }
PTX_DEFINE_WGMMA(48, "%24, %25")
PTX_DEFINE_WGMMA(64, "%32, %33")
PTX_DEFINE_WGMMA(80, "%40, %41")
PTX_DEFINE_WGMMA(96, "%48, %49")
PTX_DEFINE_WGMMA(128, "%64, %65")
PTX_DEFINE_WGMMA(160, "%80, %81")
PTX_DEFINE_WGMMA(192, "%96, %97")
PTX_DEFINE_WGMMA(224, "%112, %113")

// The same with a in registers, which must keep their values until the product has been waited for.
// a[2·j + h] is row 16·w + 8·h + g at depths 8·j + 2·t and the next.
__device__ __forceinline__ void wgmma_f16(float (&d)[64], const unsigned (&a)[4], std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" PTX_NAMES_128 "}, "
               "{%64, %65, %66, %67}, %68, 1, 1, 1, 0;"
               : PTX_SUMS_128 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}
// clang-format on

}  // namespace ptx
