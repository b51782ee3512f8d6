// How a tile lies in shared memory, and which tiles a block takes.
#pragma once

#include <cuda.h>
#include <podium/fp8_groupwise_gemm.h>

#include <numeric>
#include <type_traits>

#include "../common/divisor.cuh"
#include "../common/pipeline.cuh"

namespace fp8_groupwise_gemm {

using podium::fp8_groupwise_gemm::Args;
using podium::fp8_groupwise_gemm::Shape;

constexpr int kDepth = 128;         // of a step: one swizzled row, under one pair of scales
constexpr int kColsPerScale = 128;  // of b
constexpr int kWarpRows = 16;

// A Config names:
//   kRows, kCols  a block's tile: 64 or 128 rows, and a multiple of 16 columns
//   kStages       the steps that shared memory holds
//   kAtOnce       the steps that a warpgroup takes before it lets the tensor cores run dry
//   kSharers      blocks of a cluster, one below the other, that share each load of b; or
//   kSplit        blocks of a cluster that divide k
//   kFetchBytes   for the tensor maps
//   kStoresByTma  or else by the lanes themselves, which ends sooner but takes more of their time
template <class Config>
struct Layout {
  static constexpr int kCluster = Config::kSharers * Config::kSplit;
  static constexpr int kWarps = Config::kRows / kWarpRows;  // that multiply
  // A wide tile needs more registers, which only a whole warpgroup can give up.
  static constexpr bool kIsWide = Config::kCols > 64;
  static constexpr int kLoaderThreads = kIsWide ? 128 : 64;
  static constexpr int kThreads = 32 * kWarps + kLoaderThreads;
  static_assert(!kIsWide || kWarps == 8);
  static_assert(Config::kSharers == 1 || Config::kSplit == 1);
  static_assert(Config::kCols % 16 == 0 && Config::kCols / Config::kSharers % 8 == 0);

  // A step of a wide tile has two products, so that one is scaled while the other runs. Those of
  // the widest tile must take turns in the same registers.
  static constexpr int kPieces = kIsWide ? 2 : 1;
  static constexpr int kPieceCols = Config::kCols / kPieces;
  static constexpr bool kSharesRegisters = Config::kCols > 176;
  static_assert(!kSharesRegisters || (Config::kAtOnce == 1 && Config::kSharers == kPieces));

  // Wherever the tile starts, each run of this many columns lies under one scale of b.
  static constexpr int kRunCols = std::gcd(Config::kCols, kColsPerScale);
  static constexpr int kRuns = Config::kCols / kRunCols;
  // A tile's phase counts the runs from the start of its first scale to its own start. Each run
  // costs a step two multiplications, so where there are many, each phase gets a loop that shares
  // them.
  static constexpr int kPhases = kRuns > 4 ? kColsPerScale / kRunCols : 1;

  // Warp w's rows are finished by the block of rank w % kSplit.
  static constexpr int kOwnedWarps = kWarps / Config::kSplit;
  static_assert(kOwnedWarps * Config::kSplit == kWarps);

  static constexpr int kStoredCols = kSharesRegisters ? kPieceCols : Config::kCols;  // at a time
  static constexpr int kBoxCols = Config::kCols % 64 == 0 ? 64 : Config::kCols;      // of c
  static constexpr int kBoxes = kStoredCols / kBoxCols;

  struct Stage {
    podium::e4m3 a[Config::kRows][kDepth];
    podium::e4m3 b[Config::kCols][kDepth];
  };
  struct alignas(16) Scales {
    float a[Config::kRows];
    float b[kRuns];
  };
  struct Inbox {
    float4 sums[kOwnedWarps][Config::kSplit - 1][Config::kCols / 8][32];
    ptx::Mbarrier filled[kOwnedWarps];
  };
  struct NoInbox {};
  using Ring = common::Ring<Config::kStages>;

  Stage stages[Config::kStages];
  char results[kOwnedWarps][kBoxes][kWarpRows][kBoxCols * sizeof(podium::bf16)];
  Scales scales[Config::kStages];
  std::conditional_t<(Config::kSplit > 1), Inbox, NoInbox> inbox;
  Ring ring;
};

// A thread's part of a tile.
template <class Config>
using Sums = float[Config::kCols / 2];

struct Output {
  const CUtensorMap& map;
  podium::bf16* data;
  int m;
  int n;
};

struct Tile {
  int batch;
  int first_row;
  int first_col;
};

// The sizes of a call, and the order of its tiles, of which a cluster takes every `clusters`th. A
// matrix is cut into bands of rows, and the order goes down each column of a band in turn.
struct Plan {
  int m;
  int n;
  int steps;
  unsigned tiles;  // a cluster's worth each, here and below
  // Where half the clusters would sit out the last wave, each of its tiles counts as two, of one
  // piece each. These come before them.
  unsigned whole_tiles;
  unsigned clusters;
  common::Divisor per_matrix;
  common::Divisor per_band;
  unsigned last_band;
  common::Divisor height;
  common::Divisor last_height;
};

// One block's part in a Plan.
template <class Config>
struct Share {
  const Plan& plan;
  int rank = static_cast<int>(blockIdx.x % Layout<Config>::kCluster);
  unsigned first_tile = blockIdx.x / Layout<Config>::kCluster;
  int first_step = rank % Config::kSplit * plan.steps / Config::kSplit;
  int end_step = (rank % Config::kSplit + 1) * plan.steps / Config::kSplit;

  [[nodiscard]] __device__ __forceinline__ bool is_piece(unsigned index) const {
    return Layout<Config>::kSharesRegisters && index >= plan.whole_tiles;
  }

  [[nodiscard]] __device__ __forceinline__ Tile tile(unsigned index) const {
    int piece = 0;
    if (is_piece(index)) {
      piece = static_cast<int>((index - plan.whole_tiles) % 2);
      index = (index + plan.whole_tiles) / 2;
    }
    const unsigned batch = plan.per_matrix.divide(index);
    const unsigned band = plan.per_band.divide(index);
    const unsigned col = (band == plan.last_band ? plan.last_height : plan.height).divide(index);
    const unsigned row = band * plan.height.value + index;
    return {static_cast<int>(batch),
            (static_cast<int>(row) * Config::kSharers + rank % Config::kSharers) * Config::kRows,
            static_cast<int>(col) * Config::kCols + piece * Layout<Config>::kPieceCols};
  }
};

}  // namespace fp8_groupwise_gemm
