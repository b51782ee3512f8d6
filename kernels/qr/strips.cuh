// Left-looking blocked QR in one launch. A block, or a cluster for tall matrices, reads one strip
// into registers, applies every earlier panel as soon as it is published, factors the strip and
// publishes it in turn. The matrix is read once and written once.
//
// Strips are handed out by tickets, each after those that it needs. Whoever is waited for is
// therefore already running, however few blocks fit on the device together.
#pragma once

#include <podium/qr.h>

#include "../common/launch.cuh"
#include "../common/ptx_prefetch.cuh"
#include "accuracy.cuh"
#include "from_gram.cuh"

namespace qr::strips {

template <int chunks, int warps, int blocks, int blocks_per_sm>
struct Team {
  static constexpr int kChunks = chunks;  // to a warp
  static constexpr int kWarps = warps;    // to a block
  static constexpr int kBlocks = blocks;  // to a strip
  static constexpr int kBlocksPerSm = blocks_per_sm;
  static constexpr int kMostRows = kWidth * chunks * warps * blocks;
  static_assert(chunks <= 2 && warps >= kTiles);
};

// A strip that is nearly square is seldom well conditioned.
constexpr int kLeastGramRows = 48;

// The workspace's counters only ever grow, so nothing is reset between calls.
struct Job {
  const float* a;
  float* h;
  float* tau;
  int n;
  int batch;
  int strips;  // of a matrix
  unsigned long long* tickets;
  std::uint64_t* published;  // [batch]: this call's first ticket + its panels so far
  TFactor* t;                // [batch][strips]
  VChunk* v;                 // [batch][panel][chunk from the diagonal down]
};

__host__ __device__ constexpr int chunks_before(int panel, int strips) {
  return panel * strips - panel * (panel - 1) / 2;
}

template <class Config>
struct Shared {
  VChunk v[Config::kWarps][Config::kChunks];
  union {
    float2 measures[2][Config::kWarps][32];
    float4 w_of_warp[Config::kWarps][kTiles][32];
    from_gram::Results results;
  };
  // What peers read comes in two sets, since one may still be at the last.
  float4 w_of_block[2][kTiles][Config::kBlocks > 1 ? 32 : 1];
  float2 measure_of_block[2][Config::kBlocks > 1 ? 32 : 1];
  union {
    LeftOperand w;
    from_gram::Tiles gram;
  };
  LeftOperand wt;
  union {
    from_gram::Square diagonal;
    StepNotes notes;
  };
  alignas(16) StepSums<Config::kWarps, Config::kBlocks> sums;
  unsigned long long ticket;
  int ready;
};

// One thread's share of the work on one strip.
template <class Config, class Accuracy>
class Worker {
  static constexpr int kChunks = Config::kChunks;
  static constexpr int kBlocks = Config::kBlocks;
  static constexpr bool kMayRound = Accuracy::kMayRound && Config::kMostRows >= kLeastRoundedSize;
  using Memory = Shared<Config>;

 public:
  __device__ __forceinline__ Worker(const Job& job, Memory& shared) : job_(job), shared_(shared) {}

  __device__ __forceinline__ void run() {
    take_ticket();
    rows_.load(job_.a + offset(), job_.n, kWidth * chunk_, kWidth * strip_);
    const float largest =
        over_strip(0, {rows_.largest(), 0}, [](float x, float y) { return fmaxf(x, y); }).x;
    const float scale = scale_for(largest);
#pragma unroll
    for (int k = 0; k < kChunks; ++k) rows_.scale(k, scale);
    const bool is_zero = __all_sync(kAllLanes, largest == 0);
    if (!is_zero) {
      apply_earlier_panels();
    } else if (strip_ > 0) {
      wait_for(strip_ - 1);  // zeros stay zeros, but panels must be published in order
    }
    const float unscale = inverse_of_scale(scale);
    retire_upper_chunks(unscale);
    Reflector own{};
    if (is_zero) {
      write_zero_t();
    } else if (!factor_from_gram(own)) {
      factor_by_columns(own);
    }
    publish(own, unscale);
  }

 private:
  __device__ __forceinline__ static void sync_team() {
    if constexpr (kBlocks > 1) {
      ptx::cluster_sync();
    } else {
      __syncthreads();
    }
  }

  template <class T>
  __device__ __forceinline__ static const T& in_block(const T& ours, int rank) {
    if constexpr (kBlocks > 1) {
      return *static_cast<const T*>(__cluster_map_shared_rank(&ours, rank));
    } else {
      return ours;
    }
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t offset() const {
    return static_cast<std::int64_t>(matrix_) * job_.n * job_.n;
  }

  // How many warps of this block hold only chunks before this one.
  [[nodiscard]] __device__ __forceinline__ int warps_above(int chunk) const {
    return (chunk / kChunks - rank_ + kBlocks - 1) / kBlocks;
  }
  [[nodiscard]] __device__ __forceinline__ int warps_used() const {
    return warps_above(job_.strips + kChunks - 1);
  }

  [[nodiscard]] __device__ __forceinline__ bool touches(int panel, int k) const {
    return chunk_ + k >= panel && chunk_ + k < job_.strips;
  }

  [[nodiscard]] __device__ __forceinline__ VChunk& v_of(int panel, int chunk) const {
    return job_.v[static_cast<std::int64_t>(matrix_) * chunks_before(job_.strips, job_.strips) +
                  (chunks_before(panel, job_.strips) + chunk - panel)];
  }
  [[nodiscard]] __device__ __forceinline__ TFactor& t_of(int panel) const {
    return job_.t[matrix_ * job_.strips + panel];
  }

  __device__ __forceinline__ void take_ticket() {
    if (threadIdx.x == 0 && rank_ == 0) shared_.ticket = atomicAdd(job_.tickets, 1ULL);
    shared_.sums.init(warp_);
    sync_team();
    const unsigned long long ticket = in_block(shared_.ticket, 0);
    const int in_call = static_cast<int>(ticket % (job_.batch * job_.strips));
    matrix_ = __shfl_sync(kAllLanes, in_call % job_.batch, 0);
    strip_ = __shfl_sync(kAllLanes, in_call / job_.batch, 0);
    epoch_ = ticket - in_call;
  }

  // Combines two measures of the lane's own column over all warps of the team. Each set serves
  // once.
  template <class Combine>
  __device__ __forceinline__ float2 over_strip(int set, float2 ours, Combine combine) {
    float2 all{};
    const auto include = [&](float2 x) { all = {combine(all.x, x.x), combine(all.y, x.y)}; };
    shared_.measures[set][warp_][lane()] = ours;
    __syncthreads();
#pragma unroll
    for (const auto& of_warp : shared_.measures[set]) include(of_warp[lane()]);
    if constexpr (kBlocks > 1) {
      if (warp_ == 0) shared_.measure_of_block[set][lane()] = all;
      sync_team();
      all = {};
#pragma unroll
      for (int b = 0; b < kBlocks; ++b) include(in_block(shared_.measure_of_block[set][lane()], b));
    } else {
      __syncthreads();  // the measures share their place with W
    }
    return all;
  }

  // How many of the first panels are applied with split products.
  __device__ __forceinline__ int count_split_panels() {
    if (!kMayRound || job_.n < kLeastRoundedSize || strip_ == 0) return strip_;
    const float2 sizes = over_strip(1, rows_.sizes(), [](float x, float y) { return x + y; });
    if (!__all_sync(kAllLanes, column_bears_rounding(sizes.x, sizes.y, job_.n))) return strip_;
    return job_.n < kLeastWhollyRoundedSize ? 1 : 0;
  }

  // Returns how many panels are published, once this one is.
  __device__ __forceinline__ int wait_for(int panel) {
    if (threadIdx.x == 0) {
      std::uint64_t seen = 0;
      do {
        seen = ptx::load_acquire(job_.published + matrix_);
      } while (seen <= epoch_ + panel);
      shared_.ready = static_cast<int>(seen - epoch_);
    }
    __syncthreads();
    return shared_.ready;
  }

  __device__ __forceinline__ void apply_earlier_panels() {
    const int split_panels = count_split_panels();
    int ready = 0;
    for (int panel = 0; panel < split_panels; ++panel)
      apply<true>(panel, ready, panel + 1 < split_panels);
    if constexpr (kMayRound) {
      for (int panel = split_panels; panel < strip_; ++panel) apply<false>(panel, ready, false);
    }
  }

  __device__ __forceinline__ void fetch_v(int panel, int k, bool split) {
    if (touches(panel, k)) {
      fetch(shared_.v[warp_][k], v_of(panel, chunk_ + k), 0);
      if (split) fetch(shared_.v[warp_][k], v_of(panel, chunk_ + k), 1);
    }
    ptx::commit_copies();
  }

  // `ready` counts the panels known to be published. V is on its way if this is one of them.
  template <bool kSplit>
  __device__ __forceinline__ void apply(int panel, int& ready, bool next_is_split) {
    if (panel == ready) {
      ready = wait_for(panel);
#pragma unroll
      for (int k = 0; k < kChunks; ++k) fetch_v(panel, k, kSplit);
    }
    const bool next_is_ready = panel + 1 < ready;
    const bool active = chunk_ + kChunks > panel && chunk_ < job_.strips;
    if (next_is_ready) prefetch(panel + 1, next_is_split);
    if (active) {
      float4 w[kTiles]{};
#pragma unroll
      for (int k = 0; k < kChunks; ++k) {
        if (k + 1 < kChunks) {
          ptx::wait_for_copies<1>();
        } else {
          ptx::wait_for_copies<0>();
        }
        __syncwarp();
        if (touches(panel, k)) project<kSplit>(rows_, k, shared_.v[warp_][k], w);
      }
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile) shared_.w_of_warp[warp_][tile][lane()] = w[tile];
    }
    weigh(panel);
    if (!active) return;
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (touches(panel, k)) correct<kSplit>(rows_, k, shared_.v[warp_][k], shared_.wt);
      __syncwarp();
      if (next_is_ready) fetch_v(panel + 1, k, next_is_split);
    }
  }

  // Shared memory has no room for a second V, but L2 has.
  __device__ __forceinline__ void prefetch(int panel, bool split) const {
    constexpr int kLine = 128;
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (touches(panel, k) && (split || lane() < 16))
        ptx::prefetch_to_l2(reinterpret_cast<char*>(&v_of(panel, chunk_ + k)) + kLine * lane());
    }
    if (warp_ == 0) ptx::prefetch_to_l2(reinterpret_cast<char*>(&t_of(panel)) + kLine * lane());
  }

  // Adds up what the warps from this panel's diagonal down have put in w_of_warp. The first warps
  // of each block get a tile each.
  __device__ __forceinline__ float4 sum_of_tile(int panel) {
    __syncthreads();
    float4 sum{};
    if (warp_ < kTiles) {
      const int end = warps_used();
#pragma unroll 4
      for (int w = warps_above(panel); w < end; ++w) add(sum, shared_.w_of_warp[w][warp_][lane()]);
    }
    if constexpr (kBlocks > 1) {
      float4& ours = shared_.w_of_block[panel % 2][warp_ % kTiles][lane()];
      if (warp_ < kTiles) ours = sum;
      sync_team();
      if (warp_ < kTiles) {
        sum = {};
#pragma unroll
        for (int b = 0; b < kBlocks; ++b) add(sum, ptx::load_from_peer(&ours.x, b));
      }
    }
    return sum;
  }

  // From every warp's part of W to −W·T / kLift.
  __device__ __forceinline__ void weigh(int panel) {
    uint4 t[2]{};
    if (warp_ < kTiles) {
      t[0] = __ldcg(&t_of(panel).words[0][warp_ % 4 * 32 + lane()]);
      t[1] = __ldcg(&t_of(panel).words[1][warp_ % 4 * 32 + lane()]);
    }
    const float4 sum = sum_of_tile(panel);
    if (warp_ < kTiles) {
      shared_.w.put(warp_, sum, 1 / (kLift * kLift));
      ptx::barrier_wait<2>(32 * kTiles);
      shared_.wt.put(warp_, times_t(shared_.w, warp_, t[0], t[1]), -1 / kLift);
    }
    __syncthreads();
  }

  // Stores the chunks above the diagonal, which are R by now, and moves the others to the front.
  __device__ __forceinline__ void retire_upper_chunks(float unscale) {
    const int upper = min(max(strip_ - chunk_, 0), kChunks);
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (k >= upper) continue;
      rows_.scale(k, unscale);
      rows_.store(k, job_.h + offset(), job_.n, kWidth * chunk_, kWidth * strip_);
      rows_.clear(k);
    }
    if (kChunks == 2 && upper == 1) {
#pragma unroll
      for (int i = 0; i < 32; ++i)
        rows_.at[i / 8][i % 8] = rows_.at[i / 8][8 * kChunks - 8 + i % 8];
      rows_.clear(kChunks - 1);
    }
    chunk_ += upper;
    live_ = min(kChunks - upper, job_.strips - chunk_);
  }

  [[nodiscard]] __device__ __forceinline__ bool holds_diagonal() const {
    return live_ > 0 && chunk_ == strip_;
  }
  [[nodiscard]] __device__ __forceinline__ bool is_last() const {
    return strip_ + 1 == job_.strips;
  }

  __device__ __forceinline__ void write_zero_t() {
    if (rank_ == 0 && warp_ < kTiles) t_of(strip_).words[warp_ / 4][warp_ % 4 * 32 + lane()] = {};
  }

  // Every block of a cluster takes the same steps on the same sums, and so decides alike.
  __device__ __forceinline__ bool factor_from_gram(Reflector& own) {
    const int rows = job_.n - kWidth * strip_;
    if (rows < kLeastGramRows) return false;
    if (live_ > 0) {
      float4 w[kTiles]{};
#pragma unroll
      for (int k = 0; k < kChunks; ++k) {
        if (k < live_) from_gram::add_chunk(rows_, k, shared_.v[warp_][k], w);
      }
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile) shared_.w_of_warp[warp_][tile][lane()] = w[tile];
      if (holds_diagonal()) shared_.diagonal.copy_from(rows_);
    }
    const float4 sum = sum_of_tile(strip_);
    if (warp_ < kTiles) shared_.gram.sums[warp_][lane()] = sum;
    __syncthreads();

    from_gram::Elimination elimination(warp_, shared_.results);
    bool is_sound = true;
    if (warp_ < from_gram::kWarps) {
      elimination.run(shared_.gram, in_block(shared_.diagonal, strip_ / kChunks % kBlocks));
      elimination.write_column_operations(shared_.wt);
      __syncwarp();  // the last leader reads its own reflectors
      is_sound = elimination.is_sound<Accuracy>(shared_.gram, rows);
    }
    if (__syncthreads_and(is_sound) == 0) return false;

    if (warp_ < from_gram::kWarps && rank_ == 0) elimination.write_t(t_of(strip_));
    own = shared_.results.reflectors[lane()];
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (k == 0 && holds_diagonal()) {
        shared_.results.factored.copy_to(rows_);
      } else if (k < live_) {
        correct<true>(rows_, k, shared_.v[warp_][k], shared_.wt);
      }
    }
    return true;
  }

  __device__ __forceinline__ void factor_by_columns(Reflector& own) {
    // Every block of a cluster sends its sums, so one with no rows left keeps a warp of zeros.
    const int end = max(warps_used(), 1);
    const int first = min(warps_above(strip_), end - 1);
    if (warp_ < first || warp_ >= end) return;
    const bool makes_t = rank_ == 0 && warp_ == end - 1 && !is_last();
    const Crew crew{warp_ - first, end - first, rank_, holds_diagonal()};
    factor(rows_, job_.n - kWidth * strip_, shared_.sums, crew, own, [&](int step, float product) {
      if (makes_t) shared_.notes.with_v[step][own_column()] = product;
    });
    if (makes_t) shared_.notes.write_t(own, t_of(strip_));
  }

  // Later strips wait for V and T, so h comes last.
  __device__ __forceinline__ void publish(const Reflector& own, float unscale) {
    const int left = kWidth * strip_;
    if (live_ > 0) finish(rows_, own, unscale, holds_diagonal());
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (k < live_ && !is_last())
        write_v(rows_, k, k == 0 && holds_diagonal(), v_of(strip_, chunk_ + k));
    }
    // This also keeps a block's shared memory alive until its peers have done with it.
    sync_team();
    if (!is_last() && rank_ == 0 && threadIdx.x == 0)
      ptx::store_release(job_.published + matrix_, epoch_ + strip_ + 1);
    if (holds_diagonal() && left + own_column() < job_.n)
      job_.tau[static_cast<std::int64_t>(matrix_) * job_.n + left + own_column()] = own.tau;
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (k < live_) rows_.store(k, job_.h + offset(), job_.n, kWidth * chunk_, left);
    }
  }

  const Job& job_;
  Memory& shared_;
  const int warp_ = warp_in_block();
  const int rank_ = static_cast<int>(blockIdx.x % kBlocks);
  // The blocks of a cluster take rows in turn, so that all run short of them together.
  int chunk_ = (warp_ * kBlocks + rank_) * kChunks;
  int live_ = 0;  // chunks from the diagonal down, once the others are retired
  int matrix_ = 0;
  int strip_ = 0;
  std::uint64_t epoch_ = 0;  // this call's first ticket
  Rows<kChunks> rows_{};
};

template <class Config, class Accuracy>
__global__ void __launch_bounds__(32 * Config::kWarps, Config::kBlocksPerSm)
    kernel(const __grid_constant__ Job job) {
  extern __shared__ uint4 memory[];
  Worker<Config, Accuracy>(job, *reinterpret_cast<Shared<Config>*>(memory)).run();
}

// Where the parts of the workspace begin, in bytes.
struct Layout {
  explicit Layout(const podium::qr::Shape& shape)
      : strips(static_cast<int>(common::ceil_div(shape.n, kWidth))),
        t(published + common::ceil_div(shape.batch * 8, 256) * 256),
        v(t + shape.batch * strips * sizeof(TFactor)),
        end(v + shape.batch * chunks_before(strips, strips) * sizeof(VChunk)) {}

  int strips;
  std::size_t published = 256;
  std::size_t t;
  std::size_t v;
  std::size_t end;
};

template <class Config, class Accuracy>
void launch(const podium::qr::Args& args) {
  // An SM of either architecture has 228 KiB, of which each block loses one.
  static_assert((sizeof(Shared<Config>) + 1024) * Config::kBlocksPerSm <= 228 * 1024);
  const Layout layout(args);
  char* base = static_cast<char*>(args.workspace);
  const int batch = static_cast<int>(args.batch);
  const Job job{args.a,
                args.h,
                args.tau,
                static_cast<int>(args.n),
                batch,
                layout.strips,
                reinterpret_cast<unsigned long long*>(base),
                reinterpret_cast<std::uint64_t*>(base + layout.published),
                reinterpret_cast<TFactor*>(base + layout.t),
                reinterpret_cast<VChunk*>(base + layout.v)};
  common::Launch{dim3(batch * layout.strips * Config::kBlocks), 32 * Config::kWarps,
                 Config::kBlocks, sizeof(Shared<Config>),
                 args.stream}(kernel<Config, Accuracy>, job);
}

}  // namespace qr::strips
