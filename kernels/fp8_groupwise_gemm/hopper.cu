//!POPCORN leaderboard fp8_groupwise_gemm
//!PODIUM arch sm_90a
//!PODIUM tune LEAST_SPLIT_K 4096 1024 1000000
//!PODIUM tune FIXED_COLS 32 0 128
// c = a·bᵀ in FP8 with a scale per 128-deep group, for any legal shape.
//
// Up to 128 rows, reading b takes the time, so tiles are narrow enough for nearly every
// multiprocessor to read, and pairs of blocks divide k where n is too small for that. Above, shared
// memory and the tensor cores take the time, so tiles are as large as the registers allow.
#include "persistent.cuh"

#ifndef LEAST_SPLIT_K
#define LEAST_SPLIT_K 4096  // below it, gathering the sums costs more than it saves
#endif
#ifndef FIXED_COLS
#define FIXED_COLS 32  // what a tile's start and end cost, as a width
#endif

namespace fp8_groupwise_gemm {

// clang-format off
struct Halved64x32   { static constexpr int kRows = 64,  kCols = 32,  kStages = 14, kAtOnce = 4, kSharers = 1, kSplit = 2, kFetchBytes = 128, kStoresByTma = 0; };
struct Halved64x64   { static constexpr int kRows = 64,  kCols = 64,  kStages = 8,  kAtOnce = 2, kSharers = 1, kSplit = 2, kFetchBytes = 128, kStoresByTma = 0; };
struct Whole64x64    { static constexpr int kRows = 64,  kCols = 64,  kStages = 8,  kAtOnce = 2, kSharers = 1, kSplit = 1, kFetchBytes = 128, kStoresByTma = 0; };
struct Deep64x64     { static constexpr int kRows = 64,  kCols = 64,  kStages = 12, kAtOnce = 2, kSharers = 1, kSplit = 1, kFetchBytes = 256, kStoresByTma = 0; };
struct Whole128x64   { static constexpr int kRows = 128, kCols = 64,  kStages = 6,  kAtOnce = 2, kSharers = 1, kSplit = 1, kFetchBytes = 128, kStoresByTma = 0; };
struct Whole128x128  { static constexpr int kRows = 128, kCols = 128, kStages = 4,  kAtOnce = 2, kSharers = 1, kSplit = 1, kFetchBytes = 128, kStoresByTma = 1; };
struct Paired128x176 { static constexpr int kRows = 128, kCols = 176, kStages = 4,  kAtOnce = 1, kSharers = 2, kSplit = 1, kFetchBytes = 256, kStoresByTma = 1; };
struct Paired128x256 { static constexpr int kRows = 128, kCols = 256, kStages = 4,  kAtOnce = 1, kSharers = 2, kSplit = 1, kFetchBytes = 256, kStoresByTma = 1; };
// clang-format on

using Launcher = void (*)(const Args&);

template <class Config>
bool runs_all_at_once(const Shape& shape) {
  return plan_for<Config>(shape).tiles * Config::kSplit <= unsigned(common::multiprocessors());
}

// The config whose busiest block ends first, counting a fixed cost for each tile.
template <class... Configs>
Launcher shortest_queue(const Shape& shape) {
  const Plan plans[]{plan_for<Configs>(shape)...};
  std::int64_t costs[]{(Configs::kCols + FIXED_COLS)...};
  for (std::size_t i = 0; i < sizeof...(Configs); ++i)
    costs[i] *= common::ceil_div(plans[i].tiles, plans[i].clusters);
  const Launcher launchers[]{launch<Configs>...};
  return launchers[std::ranges::min_element(costs) - costs];
}

inline Launcher choose(const Shape& shape) {
  if (shape.k >= LEAST_SPLIT_K) {
    if (runs_all_at_once<Halved64x32>(shape)) return launch<Halved64x32>;
    if (runs_all_at_once<Halved64x64>(shape)) return launch<Halved64x64>;
  }
  if (shape.m <= 64) return launch<Whole64x64>;
  // Several blocks then read each line of b, so it takes more stages to keep memory busy.
  if (runs_all_at_once<Deep64x64>(shape)) return launch<Deep64x64>;
  if (shape.m <= 128) return launch<Whole128x64>;
  return shortest_queue<Paired128x256, Paired128x176, Whole128x128, Whole128x64>(shape);
}

}  // namespace fp8_groupwise_gemm

void custom_kernel(const podium::fp8_groupwise_gemm::Args& args) {
  fp8_groupwise_gemm::choose(args)(args);
}
