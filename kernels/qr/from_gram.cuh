// Householder's method on a well-conditioned strip P, without a sum over all rows at every step.
// The rows below the diagonal chunk enter the steps only through G = Pᵀ·P, so eight warps can take
// all 32 steps on G and that chunk alone, and note what the steps do to the columns:
//
//   R is the Cholesky factor of G, with the signs that Householder's method would choose;
//   the diagonal chunk less R is V₁·U, and below that chunk V = P·U⁻¹;
//   T·V₁ᵀ = −U·R⁻¹.
//
// Errors grow with the square of P's condition number. U⁻¹ measures that, and a strip that is not
// good enough is left to householder.cuh.
#pragma once

#include "elimination.cuh"

namespace qr::from_gram {

// w += Pᵀ·P over chunk k, which is also left in `copy` as an operand.
template <bool kSumsApart, int kChunks>
__device__ __forceinline__ void add_chunk(const Rows<kChunks>& rows, int k, VChunk& copy,
                                          float4 (&w)[kTiles]) {
#pragma unroll
  for (int group = 0; group < 4; group += 2) {
    Halves p[4][2];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int c = i / 2;
      const int half = i % 2;
      const float* pair = &rows.at[c][8 * k + 2 * (group + half)];
      p[c][half] = split(pair[0], pair[1]);
      copy.put(group + half, c, p[c][half]);
    }
#pragma unroll
    for (int pair = 0; pair < kTiles; pair += 2) {
      const int row_group = pair / 4 * 2;   // and the next; a group is 8 columns of P
      const int col_group = pair % 4;       // and the next
      if (row_group > col_group) continue;  // wholly below the diagonal
      float4 apart[2]{};
      const auto multiply = [&](unsigned Halves::* left, unsigned Halves::* right) {
        const auto words = [&](int c, unsigned Halves::* part) {
          return uint2{p[c][0].*part, p[c][1].*part};
        };
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          ptx::mma_f16(kSumsApart ? apart[i] : w[pair + i], words(row_group, left),
                       words(row_group + 1, left), words(col_group + i, right));
        }
      };
      multiply(&Halves::high, &Halves::low);
      multiply(&Halves::low, &Halves::high);
      multiply(&Halves::high, &Halves::high);
      if constexpr (kSumsApart) {
        add(w[pair], apart[0]);
        add(w[pair + 1], apart[1]);
      }
    }
  }
}

// Whether the low parts of P and U⁻¹ stay clear of fp16's underflow. `square` is that of the length
// of the lane's own column. Anything that is not a number says no.
template <class Accuracy>
__device__ __forceinline__ bool is_well_scaled(float square, int rows) {
  const float longest =
      __int_as_float(-__reduce_min_sync(kAllLanes, -__float_as_int(fabsf(square))));
  return __all_sync(kAllLanes, square >= Accuracy::kLeastMeanSquare * rows &&
                                   longest <= Accuracy::kMostSquareRatio * square) != 0;
}

// The power of two, at least 1, that brings a column's root mean square to between 64 and 128. Zero
// if too much of the column has underflowed for `square` to tell.
__device__ __forceinline__ float rescale_for(float square, int rows) {
  constexpr float kLeastKnownRoot = 0x1p-20F;
  const float root = square * ptx::reciprocal_root(square * rows);
  return root >= kLeastKnownRoot ? fmaxf(scale_for(root) / 2, 1) : 0;
}

// A tile of U⁻ᵀ, times U's diagonal, as ptx_mma.cuh lays it out.
class InverseTile {
 public:
  __device__ __forceinline__ InverseTile(const Results& results, unsigned tile)
      : col_(tile / 4 * 16 + lane() / 4), row_(tile % 4 * 8 + lane() % 4 * 2) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float value = results.at(kChunk, row(i), col(i));
      at_[i] = row(i) <= col(i) ? value : 0;
    }
  }

  [[nodiscard]] __device__ __forceinline__ float4 values() const {
    return {at_[0], at_[1], at_[2], at_[3]};
  }

  // The squares of eight rows of one of the tile's columns of U⁻¹, for P with columns of length 1.
  [[nodiscard]] __device__ __forceinline__ float growth(const Results& results,
                                                        const Matrix32& gram) const {
    float parts[2]{};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float value = at_[i] * results.to_v_of(col(i));
      parts[i / 2] += gram.at(row(i), row(i)) * value * value;
    }
    const bool odd = lane() % 2 != 0;
    const float half =
        (odd ? parts[1] : parts[0]) + __shfl_xor_sync(kAllLanes, odd ? parts[0] : parts[1], 1);
    return half + __shfl_xor_sync(kAllLanes, half, 2);
  }

 private:
  [[nodiscard]] __device__ __forceinline__ unsigned row(int i) const { return row_ + i % 2; }
  [[nodiscard]] __device__ __forceinline__ unsigned col(int i) const { return col_ + i / 2 * 8; }

  unsigned col_;
  unsigned row_;
  float at_[4]{};
};

// Chunk k of the reflectors' tails, from add_chunk()'s copy of P and the tiles of InverseTile.
template <int kChunks>
__device__ __forceinline__ void form_tails(Rows<kChunks>& rows, int k, const VChunk& copy,
                                           const LeftOperand& inverse) {
  uint4 w[2][4];
  inverse.get(w);
#pragma unroll
  for (int group = 0; group < 4; ++group) {
    const uint4 high = ptx::load_matrices_transposed(&copy.words[0][group][lane()]);
    const uint4 low = ptx::load_matrices_transposed(&copy.words[1][group][lane()]);
#pragma unroll
    for (int r = 0; r < 4; r += 2) {
      float4 sums{};
      const auto multiply = [&](const uint4(&quarters)[4], uint4 b) {
        const uint4 first = quarters[r];
        if (r > 0) return multiply_row(sums, first, quarters[r + 1], b);
        // The upper right quarter is zero.
        ptx::mma_f16(sums, uint2{first.x, first.z}, uint2{first.y, first.w}, uint2{b.x, b.y});
      };
      // The largest terms come last, so that the tensor cores cut as few large sums as can be.
      multiply(w[0], low);
      multiply(w[1], high);
      multiply(w[0], high);
      rows.at[r][8 * k + 2 * group] = sums.x;
      rows.at[r][8 * k + 2 * group + 1] = sums.y;
      rows.at[r + 1][8 * k + 2 * group] = sums.z;
      rows.at[r + 1][8 * k + 2 * group + 1] = sums.w;
    }
  }
}

// Takes chunk k of P back from add_chunk()'s copy.
template <int kChunks>
__device__ __forceinline__ void restore(Rows<kChunks>& rows, int k, const VChunk& copy) {
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const float2 pair = join(copy.get(i / 4, i % 4));
    rows.at[i % 4][8 * k + i / 4 * 2] = pair.x;
    rows.at[i % 4][8 * k + i / 4 * 2 + 1] = pair.y;
  }
}

// Each of kWarps warps writes the columns that it has led.
__device__ __forceinline__ void write_t(const Results& results, unsigned warp, TFactor& to) {
  const unsigned col = kQuad * warp + lane() / 8;
  const auto t = [&](unsigned row) {
    const float value = results.at(kFlipped, row, col);
    return row <= col ? kLift * value : 0;
  };
  const unsigned row = lane() % 2 * 16 + lane() / 2 % 4 * 2;
  const Halves upper = split(t(row), t(row + 1));
  const Halves lower = split(t(row + 8), t(row + 9));
  reinterpret_cast<uint2*>(to.words[0])[32 * warp + lane()] = {upper.high, lower.high};
  reinterpret_cast<uint2*>(to.words[1])[32 * warp + lane()] = {upper.low, lower.low};
}

__device__ __forceinline__ Reflector reflector_of(const Results& results, int col) {
  return {results.factored.at(col, col), results.at(kFlipped, col, col), results.to_v_of(col)};
}

}  // namespace qr::from_gram
