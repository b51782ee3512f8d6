// Applies an earlier panel to a strip C on the tensor cores: Cᵀ −= ((Cᵀ·V)·T)·Vᵀ. Each warp does
// both large products for its own rows. Between them, eight warps each add up a 16×8 tile of
// W = Cᵀ·V and multiply by T. With kSplit, a large product is three: high by high, and each high
// part by the other's low part. The small product is always split.
#pragma once

#include "../common/ptx_async_copy.cuh"
#include "../common/ptx_ldmatrix.cuh"
#include "../common/ptx_mma.cuh"
#include "panel.cuh"

namespace qr {

constexpr int kTiles = 8;  // of W; tile 4·m + c has rows 16·m.. and columns 8·c..

// A 32×32 left operand. words[part][2·m + h] is its 16×16 quarter (m, h), in the order in which
// the instruction wants its registers.
struct LeftOperand {
  uint4 words[2][4][32];

  template <int kParts>
  __device__ __forceinline__ void get(uint4 (&to)[kParts][4]) const {
#pragma unroll
    for (int i = 0; i < 4 * kParts; ++i) to[i / 4][i % 4] = words[i / 4][i % 4][lane()];
  }

  template <bool kSplit = true>
  __device__ __forceinline__ void put(unsigned tile, float4 sums, float factor) {
    const Halves top = split(factor * sums.x, factor * sums.y);
    const Halves bottom = split(factor * sums.z, factor * sums.w);
    reinterpret_cast<uint2*>(&words[0][tile / 2][lane()])[tile % 2] = {top.high, bottom.high};
    if constexpr (kSplit)
      reinterpret_cast<uint2*>(&words[1][tile / 2][lane()])[tile % 2] = {top.low, bottom.low};
  }
};

// sums += two neighbouring quarters of a left operand · a 32×8 right one.
__device__ __forceinline__ void multiply_row(float4& sums, uint4 first, uint4 second, uint4 b) {
  ptx::mma_f16(sums, uint2{first.x, first.z}, uint2{first.y, first.w}, uint2{b.x, b.y});
  ptx::mma_f16(sums, uint2{second.x, second.z}, uint2{second.y, second.w}, uint2{b.z, b.w});
}

__device__ __forceinline__ void add(float4& sum, float4 x) {
  sum = {sum.x + x.x, sum.y + x.y, sum.z + x.z, sum.w + x.w};
}

// Starts a warp's copy of the high or the low parts of a chunk into shared memory.
__device__ __forceinline__ void fetch(VChunk::Part& to, const VChunk::Part& from) {
#pragma unroll
  for (int group = 0; group < 4; ++group) ptx::copy_async(&to[group][lane()], &from[group][lane()]);
}

// w += Cᵀ·V over chunk k, for kHalves of W's two halves, from `first_half` on.
template <bool kSplit, bool kSumsApart, int kHalves, int kChunks>
__device__ __forceinline__ void project(const Rows<kChunks>& rows, int k, const VChunk::Part* v,
                                        int first_half, float4 (&w)[kHalves][kTiles / 2]) {
#pragma unroll
  for (int group = 0; group < 4; group += 2) {
    Halves a[kHalves][4];
#pragma unroll
    for (int i = 0; i < 4 * kHalves; ++i) {
      const float* pair = &rows.at[2 * first_half + i / 2][8 * k + 2 * (group + i % 2)];
      a[i / 4][i % 4] = split(pair[0], pair[1]);
    }
#pragma unroll
    for (int c = 0; c < 4; c += 2) {
      // Both groups of rows for two groups of columns, so that each operand's registers adjoin.
      const auto load = [&](int part) {
        return ptx::load_matrices(
            &v[part][group + lane() / 8 % 2][8 * c + lane() / 16 * 8 + lane() % 8]);
      };
      const uint4 low = kSplit ? load(1) : uint4{};
      const uint4 high = load(0);
#pragma unroll
      for (int m = 0; m < kHalves; ++m) {
        float4 apart[2]{};
        const auto multiply = [&](unsigned Halves::* part, uint4 b) {
          const uint2 top{a[m][0].*part, a[m][1].*part};
          const uint2 bottom{a[m][2].*part, a[m][3].*part};
          ptx::mma_f16(kSumsApart ? apart[0] : w[m][c], top, bottom, uint2{b.x, b.y});
          ptx::mma_f16(kSumsApart ? apart[1] : w[m][c + 1], top, bottom, uint2{b.z, b.w});
        };
        if constexpr (kSplit) {
          multiply(&Halves::high, low);
          multiply(&Halves::low, high);
        }
        multiply(&Halves::high, high);
        if constexpr (kSumsApart) {
          add(w[m][c], apart[0]);
          add(w[m][c + 1], apart[1]);
        }
      }
    }
  }
}

// One tile of W·T, or of W·Tᵀ.
template <bool kTransposed>
__device__ __forceinline__ float4 times_t(const LeftOperand& w, unsigned tile, const TFactor& t) {
  const uint4 high = t.operand<kTransposed>(0, tile % 4);
  const uint4 low = t.operand<kTransposed>(1, tile % 4);
  const int r = tile / 4 * 2;
  float4 sums[3]{};
  multiply_row(sums[0], w.words[0][r][lane()], w.words[0][r + 1][lane()], high);
  multiply_row(sums[1], w.words[0][r][lane()], w.words[0][r + 1][lane()], low);
  multiply_row(sums[2], w.words[1][r][lane()], w.words[1][r + 1][lane()], high);
  add(sums[1], sums[2]);
  add(sums[0], sums[1]);
  return sums[0];
}

// Cᵀ += w·Vᵀ over chunk k.
template <int kParts, int kChunks>
__device__ __forceinline__ void correct(Rows<kChunks>& rows, int k, const VChunk::Part* v,
                                        const uint4 (&w)[kParts][4]) {
  constexpr bool kSplit = kParts == 2;
#pragma unroll
  for (int group = 0; group < 4; ++group) {
    uint4 b[kParts];
#pragma unroll
    for (int part = 0; part < kParts; ++part)
      b[part] = ptx::load_matrices_transposed(&v[part][group][lane()]);
#pragma unroll
    for (int r = 0; r < 4; r += 2) {
      float* top = &rows.at[r][8 * k + 2 * group];
      float* bottom = &rows.at[r + 1][8 * k + 2 * group];
      const float4 before{top[0], top[1], bottom[0], bottom[1]};
      // The tensor cores round their sums towards zero. Over many panels that would shrink C by
      // hundreds of eps, so a split correction is summed apart and then added.
      float4 sums = kSplit ? float4{} : before;
      if constexpr (kSplit) {
        multiply_row(sums, w[0][r], w[0][r + 1], b[1]);
        multiply_row(sums, w[1][r], w[1][r + 1], b[0]);
      }
      multiply_row(sums, w[0][r], w[0][r + 1], b[0]);
      if constexpr (kSplit) add(sums, before);
      top[0] = sums.x;
      top[1] = sums.y;
      bottom[0] = sums.z;
      bottom[1] = sums.w;
    }
  }
}

}  // namespace qr
