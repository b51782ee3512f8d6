// One task of the tiled regime, from reading its tile of a to announcing its tile of l.
#pragma once

#include "tile_relay.cuh"

namespace cholesky::tiled {

// A Config is one of products.cuh.
template <class Config>
struct Layout {
  static constexpr bool kRolled = Config::kSplit;  // only refinement makes long jumps

  union {
    Pipeline<Config> pipeline;
    struct {
      SolveOperands<Config::kSplit> operands;
      Shared<Operand<Config::kSplit>> solved[kWarps][kWarps];  // the tile
      Shared<Operand<Config::kSplit>> corner[DiagonalTile::kBelow];
      Square<kWarps, Config, kRolled> square;
    } finish;
  };
  newton::Masks masks;
  alignas(16) float scales[2 * kTile];  // of the tile's rows, then of its columns
  float diagonal[kTile];                // of a, in the tile's rows
  unsigned long long ticket;
  int ready;
  float row_magnitude;
};

template <class Config, Fit kFit>
class TaskRunner {
 public:
  __device__ __forceinline__ TaskRunner(Layout<Config>& shared, const Matrix<kFit>& all,
                                        const Workspace& work, const Pass& pass, const Task& task,
                                        Stamp stamp, Remedy remedy)
      : shared_(shared),
        work_(work),
        pass_(pass),
        task_(task),
        stamp_(stamp),
        remedy_(remedy),
        warp_(warp_index()),
        rows_(all.of_batch(task.matrix), task.row * kTile + warp_ * kPatch) {}

  __device__ __forceinline__ void run() {
    Accumulators sums{};
    read(sums);
    if (task_.col > pass_.first) update(sums);
    Strip<kWarps> corner = sums.corner_strip(warp_);
    if constexpr (!Config::kIterates) {
      if (task_.leads) shared_.finish.square.pivots[warp_].reset();
    }
    if (task_.solves) solve_tile(sums.tile, corner.diagonal);
    if (task_.leads) {
      lead(corner);
    } else {
      __syncthreads();
      announce();
    }
    // No other task reads l, so it is written when nothing is waiting. It gets the very values that
    // the updates used. Each rounding then shows in l·lᵀ − a only near its own element, and not in
    // every product that it entered.
    if (task_.solves) {
#pragma unroll
      for (int k = 0; k < kWarps; ++k)
        rows_.write(task_.col * kTile, k, joined(shared_.finish.solved[warp_][k].get()));
    }
    if (task_.leads) judge_pivots();
  }

 private:
  static constexpr bool kSplit = Config::kSplit;
  static constexpr int kUnrolled = Layout<Config>::kRolled ? 1 : kWarps;

  // The chain of pivots will wait for these tasks within a step.
  [[nodiscard]] __device__ __forceinline__ bool urgent() const {
    return task_.row <= task_.col + 2;
  }
  [[nodiscard]] __device__ __forceinline__ DiagonalTile& diagonal_tile(int col) const {
    return work_.diagonal_tiles[task_.matrix * work_.tiles + col];
  }
  [[nodiscard]] __device__ __forceinline__ Progress& progress(int row) const {
    return work_.progress[task_.matrix * work_.tiles + row];
  }

  [[nodiscard]] __device__ __forceinline__ bool relays() const {
    return !kSplit && pass_.has_few_rows;
  }
  [[nodiscard]] __device__ __forceinline__ Relay& relay(int row) const {
    return work_.relays[(row - pass_.first) * work_.batch + task_.matrix];
  }

  __device__ __forceinline__ void read(Accumulators& sums) {
    const int thread = static_cast<int>(threadIdx.x);
    const int index = (thread < kTile ? task_.row : task_.col) * kTile + thread % kTile;
    const float diagonal = rows_.matrix.at(index, index);
    Patch tile[kWarps]{};
    Patch corner[kWarps]{};
    if (task_.solves) {
#pragma unroll
      for (int k = 0; k < kWarps; ++k) tile[k] = rows_.read(task_.col * kTile, k);
    }
    if (task_.leads) {
#pragma unroll
      for (int k = 0; k < kWarps; ++k) {
        if (k <= warp_) corner[k] = rows_.read(task_.row * kTile, k);
      }
#pragma unroll
      for (int k = 0; k < kWarps; ++k) {
        if (k == warp_ && remedy_.shifts) rows_.shift(corner[k], remedy_);
      }
    }
    // The zeros go out while the block would otherwise only wait for memory.
    if (task_.solves) write_zeros();
    Patch earlier[kWarps]{};
    read_earlier_panels(earlier, task_.col);
    if (pass_.has_few_rows && urgent()) prefetch(diagonal_tile(task_.col));
    if (warp_ == 0 && task_.col > pass_.first) poll();
    shared_.scales[thread] = scale_for(diagonal);
    if (thread < kTile) shared_.diagonal[thread] = diagonal;
    __syncthreads();
    begin(sums.tile, tile, earlier, shared_.scales + kTile);
    if (task_.leads) {
      read_earlier_panels(earlier, task_.row);
      begin(sums.corner, corner, earlier, shared_.scales);
    }
  }

  __device__ __forceinline__ void read_earlier_panels(Patch (&tile)[kWarps], int col) const {
    if (pass_.sums == nullptr) return;
    const int width = (pass_.end - pass_.first) * kTile;
    const float* first = pass_.sums + (task_.matrix * work_.size() + rows_.first) * width +
                         (col - pass_.first) * kTile;
#pragma unroll
    for (int k = 0; k < kWarps; ++k) tile[k] = Patch::load(first + k * kPatch, width);
  }

  // Turns a tile of a into accumulators.
  __device__ __forceinline__ void begin(Patch (&sums)[kWarps], Patch (&tile)[kWarps],
                                        const Patch (&earlier)[kWarps],
                                        const float* col_scales) const {
#pragma unroll
    for (int k = 0; k < kWarps; ++k) {
      rows_.scale(tile[k], col_scales + k * kPatch);
      sums[k] = earlier[k] - tile[k];
    }
  }

  // One warp finds the column up to which both rows are finished, and leaves it for the block.
  __device__ __forceinline__ int poll() {
    const int ready = __reduce_min_sync(
        kAllLanes,
        progress(lane_index() == 0 ? task_.row : task_.col).acquire(stamp_, pass_.first));
    if (lane_index() == 0) shared_.ready = ready;
    return ready;
  }

  // Takes in the tiles to the left in runs, each as long as the two rows' progress allows. Progress
  // is slow to travel, so a task that would wait for its last column takes that from the relays.
  __device__ __forceinline__ void update(Accumulators& sums) {
    const int relayed = relays() ? task_.col - 1 : task_.col;
    int done = pass_.first;
    int ready = shared_.ready;
    while (true) {
      const bool is_relayed = !kSplit && ready == done && done == relayed;
      if (is_relayed) {
        if constexpr (!kSplit)
          receive(shared_.pipeline.stages[0], relay(task_.row), relay(task_.col),
                  relay_stamp(stamp_, relayed), warp_);
        ready = task_.col;
      }
      if (ready > done) shared_.pipeline.run(sums, work_, task_, warp_, done, ready, is_relayed);
      __syncthreads();  // frees the stages, and shared_.ready
      done = ready;
      if (done == task_.col) break;
      if (done == relayed) continue;
      while (warp_ == 0 && poll() == done) {
        if (!urgent()) __nanosleep(kNapNs);
      }
      __syncthreads();
      ready = shared_.ready;
    }
  }

  // Forward substitution by patches, which needs nothing from the other warps. Only the last
  // patch waits for the end of the diagonal tile.
  __device__ __forceinline__ void solve_tile(Patch (&tile)[kWarps], Patch& diagonal) {
    constexpr int kLast = kWarps - 1;
    auto& operands = shared_.finish.operands;
    const DiagonalTile& from = diagonal_tile(task_.col);
    const bool are_mild = operands.collect(from, stamp_, warp_, urgent());
    PendingOperand<true> last{};
    if (kSplit) last.request(from.inverses[kLast]);

    Operand<kSplit> before{};
    const auto finish = [&](int k, const Patch& solved) {
      const Operand<kSplit> parts = operand<kSplit>(solved);
      // The patches move down a place, so that the next to be solved is always the first.
#pragma unroll
      for (int m = 1; m < kWarps; ++m) {
        tile[m - 1] = tile[m];
        if (k + m < kWarps)
          add_product(tile[m - 1], parts, operands.below[DiagonalTile::index(k + m, k)].get());
      }
      // Only a leader needs this, but a branch would keep it out of the chain's idle cycles.
      subtract_product(diagonal, parts, parts);
      shared_.finish.solved[warp_][k].put(parts);
      if (k % 2 == 1) keep(k - 1, before, parts);
      before = parts;
    };
    const auto solve = [&](int k, const Unsolved& unsolved, const Split& inverse) {
      const auto factor = [&] {
        PendingOperand<true> pending{};
        pending.request(from.factors[k]);
        return await(pending, from.factors[k], stamp_);
      };
      return unsolved.solve<kSplit>([&] { return inverse; }, remedy_, factor);
    };
    const auto quick_step = [&](int k) {
      finish(k, Unsolved(tile[0] * -1).times<kSplit>(operands.inverses[k].get()));
    };

    if (are_mild) {
      // Written out, since nvcc 13.0 leaves such a loop rolled whatever its pragma says.
      static_assert(kLast == 3);
      quick_step(0);
      // Plain steps are short, so an earlier request would often come before the last inverse.
      // The barrier keeps the compiler from moving it up.
      if (!kSplit) {
        __syncwarp();
        last.request(from.inverses[kLast]);
      }
      quick_step(1);
      quick_step(2);
    } else {
#pragma unroll 1
      for (int k = 0; k < kLast; ++k)
        finish(k, solve(k, Unsolved(tile[0] * -1), operands.inverses[k].get()));
    }
    const Unsolved unsolved(tile[0] * -1);
    finish(kLast, solve(kLast, unsolved, await(last, from.inverses[kLast], stamp_)));
  }

  // Stores patches k and k + 1 for later updates.
  __device__ __forceinline__ void keep(int k, const Split& x, const Split& y) const {
    keep_in(work_.high, k, x.high, y.high);
    keep_in(work_.low, k, x.low, y.low);
  }
  __device__ __forceinline__ void keep(int k, const Halves& x, const Halves& y) const {
    if (relays())
      publish(relay(task_.row).pairs[warp_][k / 2], Split{x, y}, relay_stamp(stamp_, task_.col));
    // A leader's tile is the last column of all who read it, so its relay is enough.
    if (!(relays() && task_.leads)) keep_in(work_.high, k, x, y);
  }

  __device__ __forceinline__ void keep_in(__half* plane, int k, const Halves& x,
                                          const Halves& y) const {
    __half* to = plane + (task_.matrix * work_.size() + rows_.first) * work_.size() +
                 (task_.col * kTile + 2 * first_col()) + k * kPatch;
    ptx::store(reinterpret_cast<uint4*>(to + top_row() * work_.size()), interleaved(x.top, y.top));
    ptx::store(reinterpret_cast<uint4*>(to + bottom_row() * work_.size()),
               interleaved(x.bottom, y.bottom));
  }

  // Needs a barrier between every warp's stores and the first warp. A relay can overtake the
  // announcement of its own tile, which must come first.
  __device__ __forceinline__ void announce() const {
    if (threadIdx.x != 0) return;
    Progress& row = progress(task_.row);
    while (relays() && row.acquire(stamp_, pass_.first) != task_.col) continue;
    row.release(stamp_, task_.col + 1);
  }

  __device__ __forceinline__ void lead(Strip<kWarps>& corner) {
    constexpr int kTileSolved = 3;
    auto& square = shared_.finish.square;
    DiagonalTile& tile = diagonal_tile(task_.row);
    if (warp_ == 0) {
      // The first warp has all it needs, and takes up the chain at once.
      ptx::barrier_arrive<kTileSolved>(kThreads);
    } else {
      ptx::barrier_wait<kTileSolved>(kThreads);
      if (task_.solves) update_below_diagonal(corner);
      square.solve(corner, warp_, remedy_, [&](int k, const Patch&, const Operand<kSplit>& x) {
        publish(tile.below[DiagonalTile::index(warp_, k)], x, stamp_);
        shared_.finish.corner[DiagonalTile::index(warp_, k)].put(x);
      });
    }
    auto& pivots = square.pivots[warp_];
    const auto inverted = [&] {
      square.template hand_on<true>(warp_);  // the barrier that announce() needs
      publish(tile.inverses[warp_], pivots.inverse(), stamp_);
    };
    if constexpr (Config::kIterates) {
      pivots.compute(corner.diagonal, shared_.masks, pass_.tolerance, inverted);
    } else {
      pivots.compute(corner.diagonal);
      inverted();
    }
    const Patch factor = pivots.factor();
    if (kSplit) publish(tile.factors[warp_], split(factor), stamp_);
    if (task_.solves && !relays()) announce();
    const int col = task_.row * kTile;
    rows_.write(col, warp_, factor);
#pragma unroll 1
    for (int k = 0; k < warp_; ++k)
      rows_.write(col, k, joined(shared_.finish.corner[DiagonalTile::index(warp_, k)].get()));
#pragma unroll
    for (int k = 1; k < kWarps; ++k) {
      if (k > warp_) rows_.write_zeros(col, k);
    }
  }

  __device__ __forceinline__ void update_below_diagonal(Strip<kWarps>& corner) const {
    const auto& solved = shared_.finish.solved;
#pragma unroll(kUnrolled)
    for (int k = 0; k < kWarps; ++k) {
      const Operand<kSplit> x = solved[warp_][k].template get<Side::kFirst>();
#pragma unroll
      for (int m = 0; m < kWarps - 1; ++m) subtract_product(corner.left[m], x, solved[m][k].get());
    }
  }

  __device__ __forceinline__ void judge_pivots() {
    bool sound = shared_.finish.square.pivots[warp_].template are_sound<kSplit>();
    if (!kSplit) sound = rounding_is_affordable() && sound;
    if (sound || remedy_.shifts || remedy_.substitutes) return;
    work_.marks.mark(kSplit ? kLastRound : kSplitRound, task_.matrix, work_.batch, stamp_,
                     pass_.launches_to_redo);
  }

  __device__ __forceinline__ bool rounding_is_affordable() {
    const Matrix<kFit>& matrix = rows_.matrix;
    const float diagonal = shared_.diagonal[warp_ * kPatch + lane_index() % kPatch];
    if (warp_ == 0) {
      const float row_magnitude =
          matrix.template row_magnitude<32, 32>(rows_.first, Config::kSymmetric);
      if (lane_index() == 0) shared_.row_magnitude = row_magnitude;
    }
    __syncthreads();
    return shared_.finish.square.pivots[warp_].can_afford_rounding(diagonal, shared_.row_magnitude,
                                                                   matrix.n);
  }

  // The tasks of a column share out the zeros that mirror it, in runs as long as a row allows.
  __device__ __forceinline__ void write_zeros() const {
    constexpr int kFours = kTile / 4;
    const int thread = static_cast<int>(threadIdx.x);
    const int across = work_.tiles - 1 - task_.col;
    const float inverse = ptx::reciprocal(static_cast<float>(across));  // spares eight divisions
#pragma unroll
    for (int top = 0; top < kTile; top += kThreads / kFours) {
      const int piece = (task_.row - task_.col - 1) * kTile + top + thread / kFours;
      const int row = static_cast<int>((static_cast<float>(piece) + 0.5F) * inverse);
      rows_.matrix.store_four(task_.col * kTile + row,
                              (task_.col + 1 + piece - row * across) * kTile + thread % kFours * 4,
                              {});
    }
  }

  Layout<Config>& shared_;
  const Workspace& work_;
  const Pass& pass_;
  Task task_;
  Stamp stamp_;
  Remedy remedy_;
  int warp_;
  Rows<kFit> rows_;
};

}  // namespace cholesky::tiled
