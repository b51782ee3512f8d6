// The order of the tiled regime's tasks.
#pragma once

#include "../common/divisor.cuh"
#include "../common/launch.cuh"
#include "matrix.cuh"

namespace cholesky::tiled {

// A task finishes the tile (row, col). The top task of a column leads: it goes on to factor the
// tile (row, row) beside it. A launch's very first task does only that.
struct Task {
  int matrix;
  int row;
  int col;
  bool solves;
  bool leads;
};

__host__ __device__ constexpr int triangle(int side) { return side * (side + 1) / 2; }

// What one launch does: the columns of tiles [first, end) of every matrix.
struct Pass {
  int first = 0;
  int end = 0;
  int group = 0;                // matrices that advance together
  int launches_to_redo = 0;     // from this one; 0 in the redo itself
  bool has_few_rows = false;    // see kFewRows
  float tolerance = 0;          // see newton.cuh
  const float* sums = nullptr;  // the products of the columns before `first`: [batch][size][width]

  [[nodiscard]] unsigned tasks_per_matrix(int tiles) const {
    return 1 + triangle(tiles - 1 - first) - triangle(tiles - 1 - end);
  }
};

// Tasks go column by column, so each waits only for lower tickets. Those are held by blocks that
// are already running, and so no number of resident blocks can deadlock.
//
// Each group of matrices runs one column behind the group before. That keeps the mix of tasks
// steady, and the tiles that will be read again few enough for L2. While the first groups start
// and the last finish, some tickets name a matrix outside the batch.
struct Order {
  Order(const Pass& pass, int batch, int tiles)
      : group(pass.group),
        tasks(pass.tasks_per_matrix(tiles)),
        first(pass.first),
        end(pass.end),
        last_row(tiles - 1),
        lag(pass.group < batch ? pass.group : 0),
        tickets(group.value * tasks.value *
                (lag == 0 ? 1 : static_cast<int>(common::ceil_div(batch, lag)) + end - first - 1)) {
  }

  [[nodiscard]] __device__ __forceinline__ Task task(unsigned ticket) const {
    unsigned member = ticket;
    unsigned step = group.divide(member);
    const auto newest = static_cast<int>(tasks.divide(step) * group.value + member);
    if (step == 0) return {newest, first, first, false, true};
    // Counted from the matrix's last tile, the columns are 1, 2, 3... tiles high.
    const int from_last = triangle(last_row - first) - static_cast<int>(step);
    int height = static_cast<int>(sqrtf(2 * static_cast<float>(from_last)));
    if (triangle(height) <= from_last) ++height;
    const int col = last_row - height;
    const int row = last_row - (from_last - triangle(height - 1));
    const int matrix = newest - (col + 1 - first) * lag;
    return {matrix, row, col, true, row == col + 1 && row < end};
  }

  common::Divisor group;
  common::Divisor tasks;  // of one matrix
  int first;
  int end;
  int last_row;
  int lag;  // matrices for each column
  unsigned tickets;
};

}  // namespace cholesky::tiled
