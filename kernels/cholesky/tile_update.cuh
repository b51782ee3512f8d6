// The bulk of the tiled regime's arithmetic: a tile less the products of the finished tiles to the
// left, in its own row and in the row of its column.
#pragma once

#include "../common/ptx_async_copy.cuh"
#include "../common/ptx_ldmatrix.cuh"
#include "../common/ptx_tma.cuh"
#include "../common/ptx_wgmma.cuh"
#include "../common/swizzle.cuh"
#include "../common/target.cuh"
#include "square.cuh"
#include "tile_order.cuh"
#include "tile_workspace.cuh"

namespace cholesky::tiled {

// A lane's values from one row of two neighbouring patches, as the factor's copy keeps them.
__device__ __forceinline__ uint4 interleaved(uint2 x, uint2 y) { return {x.x, x.y, y.x, y.y}; }

// A tile in fp16. Its rows lie in the instruction's order, and their 16-byte chunks are swizzled
// as wgmma wants them.
struct SharedTile {
  uint4 chunks[kTile][8];

  __device__ __forceinline__ void fetch(const __half* corner, std::int64_t stride) {
    const int position = static_cast<int>(threadIdx.x / 8);
    const int chunk = static_cast<int>(threadIdx.x % 8);
    const __half* from = corner + row_at_position(position) * stride + chunk * 8;
#pragma unroll
    for (int top = 0; top < kTile; top += kPatch)
      ptx::copy_async(&chunks[top + position][chunk ^ position % 8], from + top * stride);
  }

  // Patches `col` and the next of a row of patches, where fetch() would put them.
  __device__ __forceinline__ void put(int row, int col, const Halves& x, const Halves& y) {
    const int position = lane_index() / 4;
    const int chunk = (2 * col + lane_index() % 4) ^ position;
    chunks[row * kPatch + position][chunk] = interleaved(x.top, y.top);
    chunks[row * kPatch + position + 8][chunk] = interleaved(x.bottom, y.bottom);
  }

  template <Side kSide>
  [[nodiscard]] __device__ __forceinline__ Halves patch(int row, int col) const {
    constexpr bool kIsFirst = kSide == Side::kFirst;
    const int lane = lane_index();
    const int bottom = kIsFirst ? lane / 8 % 2 : lane / 16;
    const int right = kIsFirst ? lane / 16 : lane / 8 % 2;
    const uint4 w = ptx::load_matrices(
        &chunks[row * kPatch + bottom * 8 + lane % 8][(2 * col + right) ^ lane % 8]);
    return kIsFirst ? Halves{{w.x, w.z}, {w.y, w.w}} : Halves{{w.x, w.y}, {w.z, w.w}};
  }
};

// Starts sums += x·yᵀ, by the whole block. Its sums lie as those of a row of patches do.
__device__ __forceinline__ void start_product(float (&sums)[kTile / 2], const SharedTile& x,
                                              const SharedTile& y) {
#pragma unroll
  for (unsigned k = 0; k < kWarps; ++k) {
    const unsigned bytes = k * kPatch * sizeof(__half);
    ptx::wgmma_f16(sums, ptx::tile_after(ptx::swizzled_tile(&x), bytes),
                   ptx::tile_after(ptx::swizzled_tile(&y), bytes));
  }
}

template <bool kSplit>
struct Planes {
  SharedTile planes[kSplit ? 2 : 1];

  __device__ __forceinline__ void fetch(const Workspace& work, std::int64_t offset) {
    planes[0].fetch(work.high + offset, work.size());
    if constexpr (kSplit) planes[1].fetch(work.low + offset, work.size());
  }

  template <Side kSide>
  [[nodiscard]] __device__ __forceinline__ Operand<kSplit> patch(int row, int col) const {
    const Halves high = planes[0].template patch<kSide>(row, col);
    if constexpr (kSplit) {
      return Split{high, planes[1].template patch<kSide>(row, col)};
    } else {
      return high;
    }
  }
};

template <bool kSplit>
struct Stage {
  Planes<kSplit> own;
  Planes<kSplit> other;
};

// sums += x·yᵀ, by the whole block. Calls meanwhile() once.
template <bool kSplit, class Meanwhile>
__device__ __forceinline__ void add_product(Patch (&sums)[kWarps], const Planes<kSplit>& x,
                                            const Planes<kSplit>& y, int warp,
                                            const Meanwhile& meanwhile) {
  if constexpr (common::kHasWgmma) {
    auto& values = reinterpret_cast<float (&)[kTile / 2]>(sums);
    float apart[kTile / 2]{};  // see product()
    auto& accumulators = kSplit ? apart : values;
    ptx::pin(accumulators);
    ptx::wgmma_fence();
    if constexpr (kSplit) {
      start_product(accumulators, x.planes[0], y.planes[1]);
      start_product(accumulators, x.planes[1], y.planes[0]);
    }
    start_product(accumulators, x.planes[0], y.planes[0]);
    ptx::wgmma_commit();
    meanwhile();
    ptx::wgmma_wait<0>();
    ptx::pin(accumulators);
    if constexpr (kSplit) {
#pragma unroll
      for (int i = 0; i < kTile / 2; ++i) values[i] += apart[i];
    }
  } else {
    meanwhile();
    using Sum = ShortSum<kSplit>;
    Sum parts[kWarps]{Sum(sums[0]), Sum(sums[1]), Sum(sums[2]), Sum(sums[3])};
#pragma unroll
    for (int k = 0; k < kWarps; ++k) {
      const auto left = x.template patch<Side::kFirst>(warp, k);
#pragma unroll
      for (int m = 0; m < kWarps; ++m) parts[m].add(left, y.template patch<Side::kSecond>(m, k));
    }
#pragma unroll
    for (int m = 0; m < kWarps; ++m) sums[m] = parts[m].total();
  }
}

// A task's tiles until they are solved. They are negated, since tensor cores only add.
struct Accumulators {
  Patch tile[kWarps];
  Patch corner[kWarps];  // whole: the patches above the diagonal cost less than leaving them out

  [[nodiscard]] __device__ __forceinline__ Strip<kWarps> corner_strip(int warp) const {
    Strip<kWarps> strip{};
#pragma unroll
    for (int k = 0; k < kWarps; ++k) {
      if (k < kWarps - 1) strip.left[k] = corner[k] * -1;
      if (k == 0 || k == warp) strip.diagonal = corner[k] * -1;
    }
    return strip;
  }
};

template <class Config>
struct Pipeline {
  static constexpr int kStages = 3;

  Stage<Config::kSplit> stages[kStages];

  // Takes in the columns of tiles [first, end), which must be finished in both rows. The stages
  // must be free on entry, and are still being read on return. If `is_staged`, there is one column,
  // and each warp has put its part in the first stage.
  __device__ __forceinline__ void run(Accumulators& sums, const Workspace& work, const Task& task,
                                      int warp, int first, int end, bool is_staged) {
    const std::int64_t own = (task.matrix * work.size() + task.row * kTile) * work.size();
    const std::int64_t other = (task.matrix * work.size() + task.col * kTile) * work.size();
    const auto fetch = [&](int col, int slot) {
      if (col < end) {
        stages[slot].own.fetch(work, own + col * kTile);
        stages[slot].other.fetch(work, other + col * kTile);
      }
      ptx::commit_copies();
    };
    if (!is_staged) {
#pragma unroll
      for (int slot = 0; slot < kStages - 1; ++slot) fetch(first + slot, slot);
    }
    int slot = 0;
    int spare = kStages - 1;
#pragma unroll 1
    for (int col = first; col < end; ++col) {
      ptx::wait_for_copies<kStages - 2>();
      if constexpr (common::kHasWgmma) ptx::fence_async_proxy();
      __syncthreads();  // this stage is whole, and the spare one is no longer read
      const auto& stage = stages[slot];
      add_product(sums.tile, stage.own, stage.other, warp,
                  [&] { fetch(col + kStages - 1, spare); });
      if (task.leads) add_product(sums.corner, stage.own, stage.own, warp, [] {});
      spare = slot;
      slot = slot + 1 == kStages ? 0 : slot + 1;
    }
  }
};

}  // namespace cholesky::tiled
