// The 32 steps of from_gram.cuh, as operations on the columns of three 32×32 squares. Step j takes
// multiples of column j from the columns to its right, which finishes row j. That row then starts
// anew, and the same operations turn it into a row of one of the results:
//
//   square     starts as             row j starts anew as   and the square ends as
//   kGram      G                     row j of U             −U·R⁻¹, times R's diagonal
//   kChunk     the diagonal chunk    row j of I             U⁻¹, times U's diagonal
//   kFlipped   that chunk, flipped   zeros                  T, once kGram's column is added
//
// A lane has a row, and each of eight warps has four columns. A warp leads the four steps whose
// pivots it has, and those to its right then follow. The steps form one chain of dependent
// instructions, so every lane of the leader factors the 4×4 pivot block for itself.
#pragma once

#include "../common/ptx_approximate.cuh"
#include "matrix32.cuh"
#include "update.cuh"

namespace qr::from_gram {

constexpr int kWarps = kWidth / kQuad;

enum Part : std::uint8_t { kGram, kChunk, kFlipped, kParts };

struct Results {
  Quad pivots[kParts][kWarps][kWidth];     // [.][leader][row]: its columns, as their steps use them
  Quad multiples[kParts][kWarps][kWidth];  // [.][leader][column]: what that loses of each of those
  Matrix32 factored;                       // as factor() would leave it
  Quad to_v[kWarps];

  // Valid on and above the diagonal.
  [[nodiscard]] __device__ __forceinline__ float at(Part part, unsigned row, unsigned col) const {
    return pivots[part][col / kQuad][row].at[col % kQuad];
  }

  [[nodiscard]] __device__ __forceinline__ float to_v_of(unsigned col) const {
    return reinterpret_cast<const float*>(to_v)[col];
  }
};

class Elimination {
 public:
  __device__ __forceinline__ Elimination(int warp, Results& results)
      : warp_(warp), results_(results) {}

  // By the whole block. The spare warps have nothing else to do, and CUDA 13.0's racecheck reports
  // false races after a barrier that leaves some warps out. `factored` needs one more barrier.
  // Only the upper half of `gram` counts.
  __device__ __forceinline__ void run(const Matrix32& gram, const Matrix32& diagonal) {
    const bool has_columns = warp_ < kWarps;
    if (has_columns) {
      own_[kChunk] = diagonal.quads[lane()][warp_];
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        own_[kGram].at[i] = gram.at(kQuad * warp_ + i, lane());
        own_[kFlipped].at[i] = diagonal.at(kQuad * warp_ + i, lane());
      }
    }
#pragma unroll 1
    for (int leader = 0; leader < kWarps; ++leader) {
      if (warp_ == leader) {
        take_the_lead();
      } else if (has_columns && warp_ > leader && leader > 0) {
        follow(leader - 1, kGram);
        follow(leader - 1, kChunk);
        follow(leader - 1, kFlipped);
      }
      __syncthreads();
    }
    if (has_columns) write_factored();
  }

 private:
  // The whole block waits for this, so the pivot block goes first.
  __device__ __forceinline__ void take_the_lead() {
    Quad g[kQuad];
    Quad a[kQuad];
    if (warp_ > 0) {
      follow(warp_ - 1, kGram);
      follow(warp_ - 1, kChunk);
    }
    share_pivot_block(g, a);
    if (warp_ > 0) follow(warp_ - 1, kFlipped);
    lead(g, a);
  }

  // Leaves four rows of R in own_[kGram], and four reflectors' tails in own_[kChunk].
  __device__ __forceinline__ void lead(Quad (&g)[kQuad], Quad (&a)[kQuad]) {
    const int row = lane() - kQuad * warp_;  // in the pivot block
    Quad pivots[kParts];
    Quad multiples[kParts];
    Quad to_v;
#pragma unroll
    for (int j = 0; j < kQuad; ++j) {
      const float root = ptx::reciprocal_root(g[j].at[j]);
      const float inverse = copysignf(root, a[j].at[j]);
      const float head = a[j].at[j] + g[j].at[j] * inverse;
      to_v.at[j] = ptx::reciprocal(head);
      const float factors[kParts]{root * root, to_v.at[j], to_v.at[j]};

      const float r = -own_[kGram].at[j] * inverse;
      const float pivot[kParts]{row == j ? head : own_[kGram].at[j],
                                row == j ? 1 : own_[kChunk].at[j],
                                row == j ? head * inverse : own_[kFlipped].at[j] - r};
      own_[kGram].at[j] = r;
      multiples[kGram].at[j] = pivot[kGram] * factors[kGram];
      multiples[kChunk].at[j] = pivot[kFlipped] * factors[kChunk];
      multiples[kFlipped].at[j] = pivot[kChunk] * factors[kFlipped];
#pragma unroll
      for (int k = j + 1; k < kQuad; ++k) {
        const float u = a[j].at[k] + g[k].at[j] * inverse;
        const float anew[kParts]{u, 0, 0};
        const float multiple[kParts]{g[k].at[j] * factors[kGram], u * factors[kChunk],
                                     a[k].at[j] * factors[kFlipped]};
#pragma unroll
        for (int p = 0; p < kParts; ++p)
          own_[p].at[k] = (row == j ? anew[p] : own_[p].at[k]) - pivot[p] * multiple[p];
#pragma unroll
        for (int i = j + 1; i < kQuad; ++i) {
          if (i >= k) g[i].at[k] -= g[i].at[j] * multiple[kGram];
          a[i].at[k] -= a[i].at[j] * multiple[kChunk];
        }
      }
      // Followers start all four rows anew at once, so earlier steps must leave those alone.
#pragma unroll
      for (int p = 0; p < kParts; ++p) pivots[p].at[j] = row > j && row < kQuad ? 0 : pivot[p];
    }
#pragma unroll
    for (int p = 0; p < kParts; ++p) {
      results_.pivots[p][warp_][lane()] = pivots[p];
      results_.multiples[p][warp_][lane()] = multiples[p];
    }
    if (lane() == 0) results_.to_v[warp_] = to_v;
  }

  // By way of a place that the leader has yet to fill.
  __device__ __forceinline__ void share_pivot_block(Quad (&g)[kQuad], Quad (&a)[kQuad]) {
    auto& rows = results_.multiples;
    if (lane() / kQuad == warp_) {
      rows[kGram][warp_][lane()] = own_[kGram];
      rows[kChunk][warp_][lane()] = own_[kChunk];
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      g[i] = rows[kGram][warp_][kQuad * warp_ + i];
      a[i] = rows[kChunk][warp_][kQuad * warp_ + i];
    }
    __syncwarp();
  }

  __device__ __forceinline__ void follow(int leader, Part part) {
    const Quad pivots = results_.pivots[part][leader][lane()];
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      const int column = kQuad * warp_ + i;
      const Quad multiples = results_.multiples[part][leader][column];
      float& value = own_[part].at[i];
      if (lane() / kQuad == leader)
        value = part == kGram ? results_.pivots[kFlipped][leader][column].at[lane() % kQuad] : 0;
#pragma unroll
      for (int j = 0; j < kQuad; ++j) value -= pivots.at[j] * multiples.at[j];
    }
  }

  __device__ __forceinline__ void write_factored() {
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      const int step = kQuad * warp_ + i;
      if (lane() >= step) results_.factored.at(step, lane()) = own_[kGram].at[i];
      if (lane() > step) results_.factored.at(lane(), step) = own_[kChunk].at[i];
    }
  }

  int warp_;
  Results& results_;
  Quad own_[kParts]{};
};

}  // namespace qr::from_gram
