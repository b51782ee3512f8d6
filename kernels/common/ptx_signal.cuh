// Ways to wait for one another: among some warps of a block, among blocks, and between launches.
#pragma once

#include <cstdint>

namespace ptx {

// A named barrier, which opens when `threads` have arrived or are waiting. Number 0 is
// __syncthreads.
template <int kBarrier>
__device__ __forceinline__ void barrier_wait(int threads) {
  asm volatile("bar.sync %0, %1;" ::"n"(kBarrier), "r"(threads) : "memory");
}
template <int kBarrier>
__device__ __forceinline__ void barrier_arrive(int threads) {
  asm volatile("bar.arrive %0, %1;" ::"n"(kBarrier), "r"(threads) : "memory");
}

__device__ __forceinline__ void store_release(std::uint64_t* to, std::uint64_t value) {
  asm volatile("st.release.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

__device__ __forceinline__ std::uint64_t load_acquire(const std::uint64_t* from) {
  std::uint64_t value = 0;
  asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
}

// 16 bytes that other blocks see all at once or not at all. They order no other memory.
__device__ __forceinline__ void store_whole(uint4* to, uint4 value) {
  asm volatile(
      "{ .reg .b64 x, y; .reg .b128 v; mov.b64 x, {%1, %2}; mov.b64 y, {%3, %4};\n"
      "mov.b128 v, {x, y}; st.relaxed.gpu.global.b128 [%0], v; }" ::"l"(to),
      "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w)
      : "memory");
}

__device__ __forceinline__ uint4 load_whole(const uint4* from) {
  uint4 value{};
  asm volatile(
      "{ .reg .b64 x, y; .reg .b128 v; ld.relaxed.gpu.global.b128 v, [%4];\n"
      "mov.b128 {x, y}, v; mov.b64 {%0, %1}, x; mov.b64 {%2, %3}, y; }"
      : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
      : "l"(from)
      : "memory");
  return value;
}

// A launch that allows programmatic stream serialization may start once every block of the one
// before has said this or ended.
__device__ __forceinline__ void let_next_launch_start() {
  asm volatile("griddepcontrol.launch_dependents;");
}

// Returns when the launch before has ended and its writes can be seen.
__device__ __forceinline__ void wait_for_previous_launch() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

}  // namespace ptx
