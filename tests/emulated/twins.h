// Host twins of common/launch.cuh and of the PTX wrappers, each of which is explained beside the
// original in kernels/common. Include this before a kernel.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "emulated/built_ins.h"
#include "emulated/swizzle.h"
#include "kernels/common/umma.cuh"

namespace emulated {

void signal(SharedAddress barrier, unsigned arrivals, std::int64_t bytes);
// Leaves the actions for later, and counts them as a group until they are done.
void commit(std::vector<Action>& actions, int& groups, const Action& then = {});
void store_matrices(void* row, const unsigned (&words)[4], bool transposed);
uint4 load_matrices(const void* row, bool transposed);
void copy_async(void* to, const void* from, std::size_t bytes);
void wait_for_copies(std::size_t still_pending);

struct Wgmma {
  float* d;
  int n;
  int element_bytes;
  bool adds;
  std::uint64_t a;
  std::uint64_t b;
  const unsigned* a_registers = nullptr;
};
void start_wgmma(Wgmma mine);
void wait_for_wgmmas(std::size_t still_pending);

struct Umma {
  unsigned d;
  std::uint64_t a;
  std::uint64_t b;
  unsigned instruction;
  unsigned a_scales;
  unsigned b_scales;
  bool accumulates;
  std::optional<umma::Collector> collector;
};
void start_umma(const Umma& mma);
// Leaves for later, but behind those issued before, an action that writes these columns of each
// block's tensor memory.
void issue_in_order(unsigned column, unsigned count, Action action);
std::span<TensorMemory::Column> tensor_columns(unsigned rank, unsigned first, unsigned count);
void load_from_tensor_memory(std::span<float> to, unsigned address);

}  // namespace emulated

namespace common {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
int device_attribute(cudaDeviceAttr attribute);
inline int multiprocessors() { return emulated::settings.multiprocessors; }

constexpr int kPortableCluster = 8;

struct Launch {
  dim3 grid;
  unsigned threads = 0;
  unsigned cluster = 1;
  int shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool starts_early = false;

  template <class... Parameters, class... Arguments>
  void operator()(void (*kernel)(Parameters...), const Arguments&... arguments) const {
    emulated::run_grid(grid, threads, cluster, shared_bytes, [&] { kernel(arguments...); });
  }

  [[nodiscard]] bool fits(auto* /*kernel*/) const {
    return cluster <= emulated::settings.largest_cluster;
  }
};

}  // namespace common

namespace ptx {

inline float reciprocal(float x) { return 1 / x; }
inline float reciprocal_root(float x) {
  return 1 / std::sqrt(std::isnormal(x) || !std::isfinite(x) ? x : 0 * x);
}
inline float power_of_two(float x) { return std::exp2(x); }
inline unsigned select_bits(unsigned mask, unsigned chosen, unsigned other) {
  return (chosen & mask) | (other & ~mask);
}

template <int kCount>
void shrink_registers_to() {
  static_assert(kCount % 8 == 0 && kCount >= 24);
  emulated::with_warp("setmaxnreg.dec", nullptr, {});
}
template <int kCount>
void grow_registers_to() {
  static_assert(kCount % 8 == 0 && kCount <= 256);
  emulated::with_warp("setmaxnreg.inc", nullptr, {});
}

inline unsigned shared_address(const void* pointer) { return emulated::shared_at(pointer).offset; }
template <class Layout>
Layout& dynamic_shared() {
  return *reinterpret_cast<Layout*>(
      emulated::SharedAddress{&emulated::own_shared(), 0}.plain(sizeof(Layout)));
}
template <class Layout>
Layout& static_shared() {
  return *reinterpret_cast<Layout*>(emulated::static_shared(sizeof(Layout)));
}

// Not the first lane, since nothing promises that.
inline bool elect_one() {
  emulated::with_warp("elect.sync", nullptr, {});
  return threadIdx.x % 32 == 5;
}

inline void store(uint4* to, uint4 value) { emulated::global(to) = value; }
inline void store_streaming(float4* to, float4 value) { emulated::global(to) = value; }
inline void store_streaming(float* to, float value) { emulated::global(to) = value; }
inline void store_sector(void* to, const unsigned (&words)[8]) {
  emulated::require_global(to, sizeof words, sizeof words);
  std::memcpy(to, words, sizeof words);
}
inline void prefetch_line(const void* from) { emulated::require_global(from, 128, 128); }
inline void prefetch_to_l2(const void* from, unsigned bytes) {
  emulated::require_global(from, bytes, 16);
}
inline uint4 load_matrices(const void* row) { return emulated::load_matrices(row, false); }
inline uint4 load_matrices_transposed(const void* row) {
  return emulated::load_matrices(row, true);
}
inline void store_matrices(void* row, const unsigned (&words)[4]) {
  emulated::store_matrices(row, words, false);
}
inline void store_matrices_transposed(void* row, const unsigned (&words)[4]) {
  emulated::store_matrices(row, words, true);
}

inline void copy_async(void* to, const void* from) { emulated::copy_async(to, from, 16); }
inline void copy_word_async(float* to, const float* from) { emulated::copy_async(to, from, 4); }
void commit_copies();
template <int kStillPending>
void wait_for_copies() {
  emulated::wait_for_copies(kStillPending);
}

template <int kBarrier>
void barrier_wait(int threads) {
  emulated::block_barrier(kBarrier, threads);
}
template <int kBarrier>
void barrier_arrive(int threads) {
  emulated::block_arrive(kBarrier, threads);
}
// Every store is seen at once, so these cannot show that an ordering is too weak.
template <class T>
void store_release(T* to, T value) {
  emulated::global(to) = value;
  emulated::note_signal();
}
template <class T>
T load_acquire(const T* from) {
  emulated::note_poll();
  return emulated::global(from);
}
inline void store_whole(uint4* to, uint4 value) { store_release(to, value); }
inline uint4 load_whole(const uint4* from) { return load_acquire(from); }
// Launches run one after another.
inline void let_next_launch_start() {}
inline void wait_for_previous_launch() {}
using emulated::cluster_wait;
inline void cluster_arrive_relaxed() { emulated::cluster_arrive(); }
inline void cluster_sync() {
  emulated::cluster_arrive();
  cluster_wait();
}
inline void cluster_sync_relaxed() { cluster_sync(); }
float4 load_from_peer(const float* pointer, unsigned rank);

struct Mbarrier {
  std::uint64_t state;

  void init(unsigned arrivals);
  void arrive() { arrive_expecting(0); }
  void arrive_expecting(unsigned bytes) { emulated::signal(emulated::shared_at(this), 1, bytes); }
  void arrive_after_copies();
  void arrive_at(unsigned rank);
  void wait(unsigned parity);
};
inline void fence_mbarrier_init() {}
template <class Value>
void send_to_peer(Value value, Value* to, Mbarrier& barrier, unsigned rank);

inline void prefetch_map(const CUtensorMap& /*map*/) {}
void load_box(void* to, const CUtensorMap& map, int row, int col, Mbarrier& barrier);
inline void load_box_streaming(void* to, const CUtensorMap& map, int row, int col,
                               Mbarrier& barrier) {
  load_box(to, map, row, col, barrier);
}
void multicast_box(void* to, const CUtensorMap& map, int row, int col, Mbarrier& barrier,
                   std::uint16_t ranks);
void pair_load_box(void* to, const CUtensorMap& map, int row, int col, Mbarrier& barrier,
                   umma::Eviction eviction);
void pair_multicast_box(void* to, const CUtensorMap& map, int row, int col, Mbarrier& barrier,
                        umma::Eviction eviction);
void fence_async_proxy();
void store_box(const void* from, const CUtensorMap& map, int batch, int row, int col);
inline void commit_stores() {
  emulated::commit(emulated::in_flight().stores, emulated::in_flight().store_groups);
}
inline void wait_for_stores_to_read() {
  emulated::wait_until("cp.async.bulk",
                       [&mine = emulated::in_flight()] { return mine.store_groups == 0; });
}

void mma_f16(float4& sums, uint2 a_top, uint2 a_bottom, uint2 b);
inline uint2 mma_to_f16(uint2 a_top, uint2 a_bottom, uint2 b) {
  float4 sums{};
  mma_f16(sums, a_top, a_bottom, b);
  const auto pair = [](float x, float y) {
    const __half2_raw rounded = __floats2half2_rn(x, y);
    return rounded.x | unsigned{rounded.y} << 16;
  };
  return {pair(sums.x, sums.y), pair(sums.z, sums.w)};
}

void wgmma_fence();
void wgmma_commit();
template <int kStillPending>
void wgmma_wait() {
  emulated::wait_for_wgmmas(kStillPending);
}
template <class Registers>
void pin(Registers& /*registers*/) {}

template <int kCount>
void wgmma_f16(float (&d)[kCount], std::uint64_t a, std::uint64_t b) {
  emulated::start_wgmma({d, 2 * kCount, 2, true, a, b});
}
inline void wgmma_f16(float (&d)[64], const unsigned (&a)[4], std::uint64_t b) {
  emulated::start_wgmma({d, 128, 2, true, 0, b, a});
}
template <bool kAdd, int kCount>
void wgmma_e4m3(float (&d)[kCount], std::uint64_t a, std::uint64_t b) {
  emulated::start_wgmma({d, 2 * kCount, 1, kAdd, a, b});
}

void tmem_allocate(unsigned& address, unsigned columns);
void tmem_free(unsigned address, unsigned columns);
void tcgen05_fence_before_sync();
void tcgen05_fence_after_sync();
void tcgen05_copy_scales(unsigned to, std::uint64_t from);
template <umma::Collector kCollector>
void tcgen05_mma_nvfp4(unsigned d, std::uint64_t a, std::uint64_t b, unsigned instruction,
                       unsigned a_scales, unsigned b_scales, bool accumulates) {
  emulated::start_umma({d, a, b, instruction, a_scales, b_scales, accumulates, kCollector});
}
void tcgen05_commit(Mbarrier& barrier);
inline void tmem_load(float (&to)[16], unsigned address) {
  emulated::load_from_tensor_memory(to, address);
}
void wait_for_tmem_loads();

}  // namespace ptx
