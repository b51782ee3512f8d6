// The tiled regime's bookkeeping: its workspace, and the order of its tasks.
#pragma once

#include "../common/launch.cuh"
#include "patch.cuh"

namespace cholesky::tiled {

constexpr int kTile = 64;
constexpr int kWarps = kTile / kPatch;
constexpr int kThreads = 32 * kWarps;
constexpr unsigned kNapNs = 20;  // between the polls of a task that is not urgent

// Nothing in the workspace is ever cleared. Each launch has a new number, its stamp, and a word
// counts only while it bears the present stamp.
using Stamp = unsigned;

// An operand on its way to another block. Each 16 bytes carry the stamp, so the reader needs no
// flag and the writer no fence.
struct Letter {
  uint4 parts[3][32];
};

// A factored tile of the diagonal: the patches below its own diagonal, the inverses of those on
// it, and, for refinement only, those patches themselves.
struct Mailbox {
  static constexpr int kBelow = kWarps * (kWarps - 1) / 2;
  static __device__ constexpr int index(int row, int col) { return row * (row - 1) / 2 + col; }

  Letter below[kBelow];
  Letter inverses[kWarps];
  Letter factors[kWarps];
};

// A stamp in the high half, and in the low half how many tiles of one row are done. Many blocks
// poll these, so each has a cache line to itself.
struct alignas(128) Progress {
  std::uint64_t word;
};

struct Control {
  unsigned long long tickets;  // high half: the last stamp used; low half: the next ticket
  Stamp any_failed;
  std::uint64_t retried;  // tasks of the redo's first round that are over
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
        failed(carver.take<Stamp>(2 * shape.batch)),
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
  Stamp* failed;  // [2][batch]: the stamp of each round of the redo that a matrix needs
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

  [[nodiscard]] __host__ __device__ unsigned tickets(int batch, int tiles) const {
    const int groups = (batch + group - 1) / group;
    return group * tasks_per_matrix(tiles) * (groups == 1 ? 1 : groups + end - first - 1);
  }

  // Tasks go column by column, so each waits only for lower tickets. Those are held by blocks that
  // are already running, and so no number of resident blocks can deadlock.
  //
  // Each group of matrices runs one column behind the group before. That keeps the mix of tasks
  // steady, and the tiles that will be read again few enough for L2. While the first groups start
  // and the last finish, some tickets name a matrix outside the batch.
  [[nodiscard]] __device__ __forceinline__ Task task(unsigned ticket, int batch, int tiles) const {
    const int member = static_cast<int>(ticket % group);
    const int step = static_cast<int>(ticket / group % tasks_per_matrix(tiles));
    const int newest = static_cast<int>(ticket / group / tasks_per_matrix(tiles)) * group + member;
    if (step == 0) return {newest, first, first, false, true};
    // Counted from the matrix's last tile, the columns are 1, 2, 3... tiles high.
    const int from_last = triangle(tiles - 1 - first) - step;
    int height = static_cast<int>(sqrtf(2 * static_cast<float>(from_last)));
    if (triangle(height) <= from_last) ++height;
    const int col = tiles - 1 - height;
    const int row = tiles - 1 - (from_last - triangle(height - 1));
    const int matrix = group < batch ? newest - (col + 1 - first) * group : member;
    return {matrix, row, col, true, row == col + 1 && row < end};
  }

 private:
  static __host__ __device__ constexpr int triangle(int side) { return side * (side + 1) / 2; }
};

}  // namespace cholesky::tiled
