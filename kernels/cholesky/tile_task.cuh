// One task of the tiled regime, from reading its tile of a to announcing its tile of l.
#pragma once

#include "tile_mail.cuh"
#include "tile_update.cuh"

namespace cholesky::tiled {

// A Config names kSplit (whether updates use split products, or plain fp16), kStages and
// kBlocksPerSm.
template <class Config>
struct Layout {
  static constexpr int kLetters = Mailbox::kBelow + (Config::kSplit ? 2 : 1) * kWarps;

  union {
    Pipeline<Config> pipeline;
    struct {
      SharedSplit letters[kLetters];
      SharedSplit solved[kWarps][kWarps];
      Square<kWarps> square;
    } finish;
  };
  alignas(16) float scales[2 * kTile];  // of the tile's rows, then of its columns
  unsigned long long ticket;
  int ready;
  float weight;
};

template <class Config, bool kRagged>
class TaskRunner {
 public:
  __device__ __forceinline__ TaskRunner(Layout<Config>& shared, const Matrix<kRagged>& all,
                                        const Workspace& work, const Pass& pass, const Task& task,
                                        Stamp stamp)
      : shared_(shared),
        work_(work),
        pass_(pass),
        task_(task),
        stamp_(stamp),
        warp_(warp_index()),
        rows_(all.of_batch(task.matrix), task.row * kTile + warp_ * kPatch) {}

  __device__ __forceinline__ void run() {
    Patch tile[kWarps]{};
    Strip<kWarps> corner{};
    read(tile, corner);
    if (task_.solves) {
      update(tile, corner);
      collect(shared_.finish.letters, mailbox(task_.col), stamp_, warp_, urgent());
      solve_tile(tile, corner);
      __syncthreads();  // every warp's stores now come before one thread's release
    }
    if (task_.leads) {
      lead(corner);
    } else {
      announce();
    }
    if (task_.solves) write_mirrored_zeros();
  }

 private:
  // The chain of pivots will wait for these tasks within a step.
  [[nodiscard]] __device__ __forceinline__ bool urgent() const {
    return task_.row <= task_.col + 2;
  }
  [[nodiscard]] __device__ __forceinline__ Mailbox& mailbox(int col) const {
    return work_.mailboxes[task_.matrix * work_.tiles + col];
  }
  [[nodiscard]] __device__ __forceinline__ std::uint64_t* progress(int row) const {
    return &work_.progress[task_.matrix * work_.tiles + row].word;
  }

  __device__ __forceinline__ void read(Patch (&tile)[kWarps], Strip<kWarps>& corner) {
    const int thread = static_cast<int>(threadIdx.x);
    const int index = (thread < kTile ? task_.row : task_.col) * kTile + thread % kTile;
    const float diagonal = rows_.matrix.at(index, index);
    if (task_.solves) {
#pragma unroll
      for (int k = 0; k < kWarps; ++k) tile[k] = rows_.read(task_.col * kTile + k * kPatch);
    }
    if (task_.leads) {
      corner.read(rows_, warp_);
      if (Config::kSplit && pass_.launches_to_redo == 0) rows_.shift(corner.diagonal);
    }
    shared_.scales[thread] = scale_for(diagonal);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kWarps; ++k) rows_.scale(tile[k], shared_.scales + kTile + k * kPatch);
    if (task_.leads) corner.scale(rows_, warp_, shared_.scales);
    if (pass_.sums != nullptr) subtract_earlier_panels(tile, corner);
  }

  __device__ __forceinline__ void subtract_earlier_panels(Patch (&tile)[kWarps],
                                                          Strip<kWarps>& corner) const {
    const int width = (pass_.end - pass_.first) * kTile;
    const float* sums = pass_.sums + (task_.matrix * work_.size() + rows_.first) * width;
    const auto sum = [&](int col, int k) {
      return Patch::load(sums + (col - pass_.first) * kTile + k * kPatch, width);
    };
#pragma unroll
    for (int k = 0; k < kWarps; ++k) tile[k] = tile[k] - sum(task_.col, k);
    if (!task_.leads) return;
    corner.diagonal = corner.diagonal - sum(task_.row, warp_);
#pragma unroll
    for (int k = 0; k < kWarps - 1; ++k) corner.left[k] = corner.left[k] - sum(task_.row, k);
  }

  // Takes in the tiles to the left in runs, each as long as the two rows' progress allows.
  __device__ __forceinline__ void update(Patch (&tile)[kWarps], Strip<kWarps>& corner) {
    for (int done = pass_.first; done < task_.col;) {
      if (warp_ == 0) {
        const std::uint64_t* watched = progress(lane_index() == 0 ? task_.row : task_.col);
        while (true) {
          const std::uint64_t word = ptx::load_acquire(watched);
          const int ready = __reduce_min_sync(kAllLanes, word >> 32 == stamp_ ? int(word) : 0);
          if (ready > done) {
            if (lane_index() == 0) shared_.ready = ready;
            break;
          }
          if (!urgent()) __nanosleep(100);
        }
      }
      __syncthreads();
      const int ready = shared_.ready;
      shared_.pipeline.run(tile, corner, work_, task_, warp_, done, ready);
      done = ready;
    }
    __syncthreads();  // the letters overwrite the stages
  }

  // Forward substitution by patches, which needs nothing from the other warps.
  __device__ __forceinline__ void solve_tile(Patch (&tile)[kWarps], Strip<kWarps>& corner) {
    const SharedSplit* letters = shared_.finish.letters;
    Split parts[kWarps];
#pragma unroll
    for (int k = 0; k < kWarps; ++k) {
      const Patch x = solve<Config::kSplit>(tile[k], letters[Mailbox::inverse(k)].get(),
                                            [&] { return letters[Mailbox::factor(k)].get(); });
      parts[k] = split(x);
#pragma unroll
      for (int m = k + 1; m < kWarps; ++m)
        subtract_product(tile[m], parts[k], letters[Mailbox::below(m, k)].get());
      // Only a leader needs these two, but a branch would keep them out of the chain's idle cycles.
      subtract_product(corner.diagonal, parts[k], parts[k]);
      shared_.finish.solved[warp_][k].put(parts[k]);
      rows_.write(task_.col * kTile + k * kPatch, x);
      if (k % 2 == 1) {
        keep(work_.high, k - 1, parts[k - 1].high, parts[k].high);
        if (Config::kSplit) keep(work_.low, k - 1, parts[k - 1].low, parts[k].low);
      }
    }
  }

  // Stores patches k and k + 1 for later updates, interleaved so that a lane writes 16 bytes.
  __device__ __forceinline__ void keep(__half* plane, int k, const Halves& x,
                                       const Halves& y) const {
    __half* to = plane + (task_.matrix * work_.size() + rows_.first) * work_.size() +
                 (task_.col * kTile + k * kPatch + 2 * first_col());
    *reinterpret_cast<uint4*>(to + top_row() * work_.size()) = {x.top.x, x.top.y, y.top.x, y.top.y};
    *reinterpret_cast<uint4*>(to + bottom_row() * work_.size()) = {x.bottom.x, x.bottom.y,
                                                                   y.bottom.x, y.bottom.y};
  }

  __device__ __forceinline__ void announce() const {
    if (threadIdx.x == 0)
      ptx::store_release(progress(task_.row), std::uint64_t{stamp_} << 32 | (task_.col + 1));
  }

  __device__ __forceinline__ void lead(Strip<kWarps>& corner) {
    if (task_.solves && warp_ > 0) {
#pragma unroll
      for (int k = 0; k < kWarps; ++k) {
        const Split x = shared_.finish.solved[warp_][k].get();
#pragma unroll
        for (int m = 0; m < kWarps - 1; ++m)
          subtract_product(corner.left[m], x, shared_.finish.solved[m][k].get());
      }
    }
    Letter* letters = mailbox(task_.row).letters;
    const int left = task_.row * kTile;
    shared_.finish.square.template factor<Config::kSplit>(
        corner, warp_, [&](int k, const Patch& x, const Split& parts) {
          post(letters[Mailbox::below(warp_, k)], parts, stamp_);
          rows_.write(left + k * kPatch, x);
        });
    const Pivots& pivots = shared_.finish.square.pivots[warp_];
    const Split inverse = split(pivots.inverse());
    post(letters[Mailbox::inverse(warp_)], inverse, stamp_);
    const Patch factor = pivots.factor();
    if (Config::kSplit) post(letters[Mailbox::factor(warp_)], split(factor), stamp_);
    // The release stalls its thread, so it has waited until the first warp is off the chain.
    if (task_.solves) announce();
    rows_.write(rows_.first, factor);
    for (int k = warp_ + 1; k < kWarps; ++k) rows_.write_zeros(left + k * kPatch);

    bool sound = within(inverse.high, Config::kSplit ? kMostGrowth : kMildGrowth);
    if (!Config::kSplit) sound = rounding_is_affordable(pivots) && sound;
    if (!sound && pass_.launches_to_redo > 0)
      work_.control->any_failed = work_.failed[task_.matrix] = stamp_ + pass_.launches_to_redo;
  }

  // Rounding the operands to fp16 leaves, in column j of l·lᵀ − a, independent errors whose
  // magnitudes add up to about 2⁻¹²·√n times what elimination took from a[j][j]. The residual may
  // be 20·n·eps·‖a‖. A dense matrix has a norm large enough; a sparse one that fills in may not.
  __device__ __forceinline__ bool rounding_is_affordable(const Pivots& pivots) {
    const Matrix<kRagged>& matrix = rows_.matrix;
    const int j = lane_index() % kPatch;
    const float diagonal = matrix.at(rows_.first + j, rows_.first + j);
    if (warp_ == 0) {
      const float weight = matrix.template weight<32>(rows_.first);
      if (lane_index() == 0) shared_.weight = weight;
    }
    __syncthreads();
    const float root = pivots.lines[j][j] * inverse_of_scale(scale_for(diagonal));
    const float allowance = 20 * FLT_EPSILON * 0x1p12F * sqrtf(static_cast<float>(matrix.n));
    return diagonal - root * root <= allowance * fmaxf(shared_.weight, diagonal);
  }

  __device__ __forceinline__ void write_mirrored_zeros() const {
    constexpr int kFours = kTile / 4;
    const int thread = static_cast<int>(threadIdx.x);
#pragma unroll
    for (int top = 0; top < kTile; top += kThreads / kFours) {
      rows_.matrix.store_four(task_.col * kTile + top + thread / kFours,
                              task_.row * kTile + thread % kFours * 4, {});
    }
  }

  Layout<Config>& shared_;
  const Workspace& work_;
  const Pass& pass_;
  Task task_;
  Stamp stamp_;
  int warp_;
  Rows<kRagged> rows_;
};

}  // namespace cholesky::tiled
