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

  // The two sides of a product want their registers in different orders.
  template <bool kFirstOperand>
  [[nodiscard]] __device__ __forceinline__ Halves patch(int row, int col) const {
    const int lane = lane_index();
    const int bottom = kFirstOperand ? lane / 8 % 2 : lane / 16;
    const int right = kFirstOperand ? lane / 16 : lane / 8 % 2;
    const uint4 w = ptx::load_matrices(
        &chunks[row * kPatch + bottom * 8 + lane % 8][(2 * col + right) ^ lane % 8]);
    return kFirstOperand ? Halves{{w.x, w.z}, {w.y, w.w}} : Halves{{w.x, w.y}, {w.z, w.w}};
  }
};

// Starts sums += x·yᵀ, by the whole block. Its sums lie as those of a row of patches do.
__device__ __forceinline__ void start_product(float (&sums)[kTile / 2], const SharedTile& x,
                                              const SharedTile& y) {
#pragma unroll
  for (unsigned bytes = 0; bytes < sizeof x.chunks[0]; bytes += kPatch * sizeof(__half))
    ptx::wgmma_f16(sums, ptx::tile_after(ptx::swizzled_tile(&x), bytes),
                   ptx::tile_after(ptx::swizzled_tile(&y), bytes));
}

template <bool kSplit>
struct Planes {
  SharedTile planes[kSplit ? 2 : 1];

  __device__ __forceinline__ void fetch(const Workspace& work, std::int64_t offset) {
    planes[0].fetch(work.high + offset, work.size());
    if constexpr (kSplit) planes[1].fetch(work.low + offset, work.size());
  }

  template <bool kFirstOperand>
  [[nodiscard]] __device__ __forceinline__ Operand<kSplit> patch(int row, int col) const {
    const Halves high = planes[0].template patch<kFirstOperand>(row, col);
    if constexpr (kSplit) {
      return Split{high, planes[1].template patch<kFirstOperand>(row, col)};
    } else {
      return high;
    }
  }
};

template <class Config>
struct Pipeline {
  struct Stage {
    Planes<Config::kSplit> own;
    Planes<Config::kSplit> other;
  };
  Stage stages[Config::kStages];

  // Takes in the columns of tiles [first, end), which must be finished in both rows. The stages
  // must be free on entry, and are still being read on return.
  __device__ __forceinline__ void run(Patch (&tile)[kWarps], Strip<kWarps>& corner,
                                      const Workspace& work, const Task& task, int warp, int first,
                                      int end) {
    const std::int64_t own = (task.matrix * work.size() + task.row * kTile) * work.size();
    const std::int64_t other = (task.matrix * work.size() + task.col * kTile) * work.size();
    const auto fetch = [&](int col, int slot) {
      if (col < end) {
        stages[slot].own.fetch(work, own + col * kTile);
        stages[slot].other.fetch(work, other + col * kTile);
      }
      ptx::commit_copies();
    };
#pragma unroll
    for (int slot = 0; slot < Config::kStages - 1; ++slot) fetch(first + slot, slot);
    turn_sign(tile);
    int slot = 0;
    int spare = Config::kStages - 1;
#pragma unroll 1
    for (int col = first; col < end; ++col) {
      ptx::wait_for_copies<Config::kStages - 2>();
      if constexpr (common::kHasWgmma) ptx::fence_async_proxy();
      __syncthreads();  // this stage is whole, and the spare one is no longer read
      if constexpr (common::kHasWgmma) {
        update_together(tile, stages[slot], [&] { fetch(col + Config::kStages - 1, spare); });
      } else {
        fetch(col + Config::kStages - 1, spare);
        update(tile, stages[slot], warp);
      }
      if (task.leads) update(corner, stages[slot].own, warp);
      spare = slot;
      slot = slot + 1 == Config::kStages ? 0 : slot + 1;
    }
    turn_sign(tile);
  }

 private:
  // Plain wgmmas add straight into the tile, so it is negated while they do.
  static __device__ __forceinline__ void turn_sign(Patch (&tile)[kWarps]) {
    if constexpr (common::kHasWgmma && !Config::kSplit) {
#pragma unroll
      for (int m = 0; m < kWarps; ++m) tile[m] = tile[m] * -1;
    }
  }

  template <class Meanwhile>
  static __device__ __forceinline__ void update_together(Patch (&tile)[kWarps], const Stage& stage,
                                                         const Meanwhile& meanwhile) {
    auto& values = reinterpret_cast<float (&)[kTile / 2]>(tile);
    float apart[kTile / 2]{};
    auto& sums = Config::kSplit ? apart : values;
    ptx::pin(sums);
    ptx::wgmma_fence();
    if constexpr (Config::kSplit) {
      start_product(sums, stage.own.planes[0], stage.other.planes[1]);
      start_product(sums, stage.own.planes[1], stage.other.planes[0]);
    }
    start_product(sums, stage.own.planes[0], stage.other.planes[0]);
    ptx::wgmma_commit();
    meanwhile();
    ptx::wgmma_wait<0>();
    ptx::pin(sums);
    if constexpr (Config::kSplit) {
#pragma unroll
      for (int i = 0; i < kTile / 2; ++i) values[i] -= apart[i];
    }
  }

  static __device__ __forceinline__ void update(Patch (&tile)[kWarps], const Stage& stage,
                                                int warp) {
#pragma unroll
    for (int k = 0; k < kWarps; ++k) {
      const auto x = stage.own.template patch<true>(warp, k);
#pragma unroll
      for (int m = 0; m < kWarps; ++m)
        subtract_product(tile[m], x, stage.other.template patch<false>(m, k));
    }
  }

  static __device__ __forceinline__ void update(Strip<kWarps>& corner,
                                                const Planes<Config::kSplit>& own, int warp) {
#pragma unroll
    for (int k = 0; k < kWarps; ++k) {
      const auto x = own.template patch<true>(warp, k);
      subtract_product(corner.diagonal, x, x);
      // Patches above the diagonal are not used, but cost less than branching round them.
#pragma unroll
      for (int m = 0; m < kWarps - 1; ++m)
        subtract_product(corner.left[m], x, own.template patch<false>(m, k));
    }
  }
};

}  // namespace cholesky::tiled
