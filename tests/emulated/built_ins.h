// Host twins of the words that nvcc builds in. Every warp-wide one is taken to name all lanes.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <vector_functions.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "emulated/machine.h"

using emulated::blockDim;
using emulated::blockIdx;
using emulated::gridDim;
using emulated::threadIdx;
using std::max;
using std::min;

namespace emulated {

template <class T>
T& global(T* pointer) {
  require_global(pointer, sizeof(T), sizeof(T));
  return *pointer;
}

template <class T>
T shuffle(T value, unsigned from) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  std::memcpy(&value, &exchange("shfl", bits)[from], sizeof value);
  return value;
}

}  // namespace emulated

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __forceinline__
#define __forceinline__ inline  // which builds several times sooner
#define __noinline__
#define rsqrtf(x) (1 / std::sqrt(x))

inline void __syncthreads() { emulated::block_barrier(0, 0); }
inline int __syncthreads_or(bool vote) { return emulated::block_barrier(0, 0, vote) > 0; }
inline int __syncthreads_and(bool vote) { return !__syncthreads_or(!vote); }
inline void __syncwarp() { emulated::with_warp("__syncwarp", nullptr, {}); }
inline void __threadfence() {}
inline void __nanosleep(unsigned /*ns*/) {}

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, unsigned from, unsigned width = 32) {
  return emulated::shuffle(value, threadIdx.x % 32 / width * width + from % width);
}
template <class T>
T __shfl_xor_sync(unsigned /*mask*/, T value, unsigned bits) {
  return emulated::shuffle(value, (threadIdx.x ^ bits) % 32);
}
inline int __any_sync(unsigned /*mask*/, bool vote) {
  return std::ranges::count(emulated::exchange("vote", vote), 1) > 0;
}
inline int __all_sync(unsigned mask, bool vote) { return !__any_sync(mask, !vote); }
inline int __reduce_min_sync(unsigned /*mask*/, int value) {
  const auto as_int = [](std::uint64_t bits) { return static_cast<int>(bits); };
  return as_int(std::ranges::min(emulated::exchange("redux", value), {}, as_int));
}

template <class T>
T __ldg(const T* from) {
  return emulated::global(from);
}
template <class T>
T __ldcs(const T* from) {
  return emulated::global(from);
}
template <class T>
T __ldcg(const T* from) {
  return emulated::global(from);
}
inline unsigned long long atomicAdd(unsigned long long* to, unsigned long long value) {
  emulated::note_signal();
  return (emulated::global(to) += value) - value;
}

inline const void* __cluster_map_shared_rank(const void* pointer, unsigned rank) {
  return emulated::shared_at(pointer).in_rank(rank).plain(1);
}

inline __half2 __hfma2(const __half2& x, const __half2& y, const __half2& z) {
  const auto one = [](__half a, __half b, __half c) {
    return __double2half(double{__half2float(a)} * __half2float(b) + __half2float(c));
  };
  return {one(x.x, y.x, z.x), one(x.y, y.y, z.y)};
}

inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
// NOLINTEND(bugprone-reserved-identifier)
