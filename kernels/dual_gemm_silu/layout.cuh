// How a tile lies in shared memory, and the order in which a step's k is taken.
//
// A step is 256 deep: 128 bytes of codes and 16 scales to a row. wgmma spreads a row of its
// register operand over four lanes, and here lane t of the four takes the t-th quarter of the step:
// 32 bytes of codes under one word of scales. Part p of the step is each quarter's group p.
#pragma once

#include <podium/dual_gemm_silu.h>

#include "../common/pipeline.cuh"
#include "../common/swizzle.cuh"

namespace dual_gemm_silu {

using podium::dual_gemm_silu::Args;
using podium::dual_gemm_silu::Shape;

constexpr int kRows = 128;  // of a tile of c
constexpr int kDepth = 256;
constexpr int kCodeBytes = kDepth / 2;
constexpr int kScaleBytes = kDepth / 16;
constexpr int kParts = 4;
constexpr int kPartDepth = kDepth / kParts;
constexpr int kStages = 2;

// A Config names:
//   kGroups      warpgroups that multiply
//   kBands       the wgmmas that each has side by side; one is 32 columns of c, from B1 and B2
//   kSplit       blocks of a cluster that divide k: 1 or 2
template <class Config>
struct Layout {
  static constexpr int kWarps = 4 * Config::kGroups;  // that multiply
  static constexpr int kThreads = 32 * kWarps + 128;
  static constexpr int kCols = 8 * Config::kBands * kWarps;
  static constexpr int kOwnedRows = kRows / Config::kSplit;  // that a block finishes
  static_assert(Config::kSplit <= 2);

  struct Stage {
    podium::f16 a[kParts][kRows][kPartDepth];
    std::uint8_t b[2][kCols][kCodeBytes];
    std::uint8_t sfb[2][kCols][kScaleBytes];
  };
  static_assert(sizeof(Stage) % 1024 == 0);

  struct Ending {
    float4 inbox[Config::kBands][kRows / 16][32 * kWarps];
    podium::f16 results[kOwnedRows][kCols + 8];  // the padding spreads a matrix over all banks
  };

  using Parts = common::Ring<kStages * kParts>;  // of A, each handed over by itself

  union {
    Stage stages[kStages];
    Ending ending;
  };
  Parts parts;
  ptx::Mbarrier b_filled[kStages];
  ptx::Mbarrier inbox_filled;
};

// Rows count through the batches, and tiles never straddle two.
struct Place {
  int a_row;
  int b_row;
  int first_step;
  int steps;
};

// The codes of two parts of a quarter: parts 0 and 1 in the first half, 2 and 3 in the second.
__device__ __forceinline__ void read_codes(const std::uint8_t (*codes)[kCodeBytes], unsigned row,
                                           unsigned quarter, int half, unsigned (&words)[4]) {
  const uint4 chunk =
      *reinterpret_cast<const uint4*>(&codes[row][ptx::swizzled_chunk(row, 2 * quarter + half)]);
  words[0] = chunk.x;
  words[1] = chunk.y;
  words[2] = chunk.z;
  words[3] = chunk.w;
}

}  // namespace dual_gemm_silu
