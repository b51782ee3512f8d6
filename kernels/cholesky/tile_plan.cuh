// The tiled regime's bookkeeping: its workspace, and the order of its tasks.
#pragma once

#include "../common/launch.cuh"
#include "patch.cuh"

namespace cholesky::tiled {

constexpr int kTile = 64;
constexpr int kWarps = kTile / kPatch;
constexpr int kThreads = 32 * kWarps;

// Nothing in the workspace is ever cleared. Each launch has a new number, its stamp, and a word
// counts only while it bears the present stamp.
using Stamp = unsigned;

// A Split on its way to another block. Each 16 bytes carry the stamp, so the reader needs no flag
// and the writer no fence.
struct Letter {
  uint4 parts[3][32];
};

// A factored tile of the diagonal: the patches below its own diagonal, the inverses of those on
// it, and, for refinement only, those patches themselves.
struct Mailbox {
  static constexpr int kBelow = kWarps * (kWarps - 1) / 2;
  static __host__ __device__ constexpr int below(int row, int col) {
    return row * (row - 1) / 2 + col;
  }
  static __host__ __device__ constexpr int inverse(int k) { return kBelow + k; }
  static __host__ __device__ constexpr int factor(int k) { return kBelow + kWarps + k; }

  Letter letters[kBelow + 2 * kWarps];
};

// The stamp above, and below it how many tiles of one row are done. Many blocks poll these, so
// each has a cache line to itself.
struct alignas(128) Progress {
  std::uint64_t word;
};

struct Control {
  unsigned long long tickets;  // launches so far above, and this launch's next ticket below
  Stamp any_failed;
};

// Hands out aligned parts of the workspace. With a null base it only counts.
class Carver {
 public:
  explicit Carver(void* base) : base_(reinterpret_cast<std::uintptr_t>(base)) {}

  template <class T>
  T* take(std::int64_t count) {
    constexpr std::int64_t kAlignment = 256;
    const std::uintptr_t part = base_ + used_;
    used_ += common::ceil_div(count * std::int64_t{sizeof(T)}, kAlignment) * kAlignment;
    return reinterpret_cast<T*>(part);
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  std::uintptr_t base_;
  std::size_t used_ = 0;
};

struct Workspace {
  Workspace(const Shape& shape, Carver& carver)
      : batch(static_cast<int>(shape.batch)),
        tiles(static_cast<int>(common::ceil_div(shape.n, kTile))),
        control(carver.take<Control>(1)),
        failed(carver.take<Stamp>(batch)),
        progress(carver.take<Progress>(shape.batch * tiles)),
        mailboxes(carver.take<Mailbox>(shape.batch * tiles)),
        high(carver.take<__half>(batch * size() * size())),
        low(carver.take<__half>(batch * size() * size())) {}

  [[nodiscard]] __host__ __device__ std::int64_t size() const {
    return std::int64_t{tiles} * kTile;
  }

  int batch;
  int tiles;  // along a side
  Control* control;
  Stamp* failed;  // for each matrix, the stamp of the launch that must factor it again
  Progress* progress;
  Mailbox* mailboxes;
  // The scaled factor below the diagonal tiles, split, as [batch][size][size]. Each run of 32
  // columns is permuted, alike in every row, which a product of rows does not notice.
  __half* high;
  __half* low;
};

// A task finishes the tile (row, col). The top task of a column leads: it goes on to factor the
// tile (row, row) beside it. A launch's very first task does only that.
struct Task {
  int matrix;
  int row;
  int col;
  bool solves;
  bool leads;
};

// What one launch does: the columns of tiles [first, end) of every matrix.
struct Pass {
  int first = 0;
  int end = 0;
  int group = 0;                // matrices that advance together
  int launches_to_redo = 0;     // from this one; 0 in the redo itself
  const float* sums = nullptr;  // the products of the columns before `first`: [batch][size][width]

  [[nodiscard]] __host__ __device__ unsigned tasks_per_matrix(int tiles) const {
    return 1 + triangle(tiles - 1 - first) - triangle(tiles - 1 - end);
  }

  // Tasks go column by column, so each waits only for lower tickets. Those are held by blocks that
  // are already running, and so no number of resident blocks can deadlock.
  [[nodiscard]] __device__ __forceinline__ Task task(unsigned ticket, int batch, int tiles) const {
    const unsigned per_group = group * tasks_per_matrix(tiles);
    const unsigned first_matrix = ticket / per_group * group;
    const unsigned members = min(static_cast<unsigned>(group), batch - first_matrix);
    const int matrix = static_cast<int>(first_matrix + ticket % per_group % members);
    const int step = static_cast<int>(ticket % per_group / members);
    if (step == 0) return {matrix, first, first, false, true};
    // Counted from the matrix's last tile, the columns are 1, 2, 3... tiles high.
    const int from_last = triangle(tiles - 1 - first) - step;
    int height = static_cast<int>(sqrtf(2 * static_cast<float>(from_last)));
    if (triangle(height) <= from_last) ++height;
    const int col = tiles - 1 - height;
    const int row = tiles - 1 - (from_last - triangle(height - 1));
    return {matrix, row, col, true, row == col + 1 && row < end};
  }

 private:
  static __host__ __device__ constexpr int triangle(int side) { return side * (side + 1) / 2; }
};

}  // namespace cholesky::tiled
