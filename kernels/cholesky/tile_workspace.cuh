// What the tiled regime keeps in global memory.
#pragma once

#include <algorithm>

#include "../common/carver.cuh"
#include "patch.cuh"
#include "stamps.cuh"

namespace cholesky::tiled {

constexpr int kTile = 64;
constexpr int kWarps = kTile / kPatch;
constexpr int kThreads = 32 * kWarps;
constexpr unsigned kNapNs = 20;  // between the polls of a task that is not urgent

// An operand on its way to another block. Each 16 bytes carry the stamp, so the reader needs no
// flag and the writer no fence.
struct StampedOperand {
  uint4 parts[3][32];
};

// A factored tile of the diagonal: the patches below its own diagonal, the inverses of those on
// it, and, for split products only, those patches themselves.
struct DiagonalTile {
  static constexpr int kBelow = kWarps * (kWarps - 1) / 2;
  static __device__ constexpr int index(int row, int col) { return row * (row - 1) / 2 + col; }

  StampedOperand below[kBelow];
  StampedOperand inverses[kWarps];
  StampedOperand factors[kWarps];
};

// The newest tile of a row, for the tasks of the next column. Each operand holds two neighbouring
// patches in fp16.
struct Relay {
  StampedOperand pairs[kWarps][2];
};

// With no more rows of tiles than this under way, tasks spend their time waiting for one another.
constexpr int kFewRows = 64;

struct Workspace {
  Workspace(const Shape& shape, common::Carver& carver)
      : batch(static_cast<int>(shape.batch)),
        tiles(static_cast<int>(common::ceil_div(shape.n, kTile))),
        marks{carver.take<Control>(1), carver.take<Stamp>(kRounds * shape.batch)},
        progress(carver.take<Progress>(shape.batch * tiles)),
        diagonal_tiles(carver.take<DiagonalTile>(shape.batch * tiles)),
        relays(carver.take<Relay>(std::min<std::int64_t>(shape.batch * tiles, kFewRows))),
        high(carver.take<__half>(batch * size() * size())),
        low(carver.take<__half>(batch * size() * size())) {}

  [[nodiscard]] __host__ __device__ std::int64_t size() const {
    return std::int64_t{tiles} * kTile;
  }

  // All that bears stamps comes first.
  [[nodiscard]] std::size_t stamped_bytes() const {
    return reinterpret_cast<std::uintptr_t>(high) - reinterpret_cast<std::uintptr_t>(marks.control);
  }

  int batch;
  int tiles;  // along a side
  Marks marks;
  Progress* progress;
  DiagonalTile* diagonal_tiles;
  Relay* relays;  // for a pass with few rows
  // The scaled factor below the diagonal tiles, split, as [batch][size][size]. Each run of 32
  // columns is permuted, alike in every row, which a product of rows does not notice.
  __half* high;
  __half* low;
};

}  // namespace cholesky::tiled
