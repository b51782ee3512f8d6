//!POPCORN leaderboard fp8_groupwise_gemm
//!PODIUM arch sm_90a
// c = a·bᵀ in FP8 with a scale per 128-deep group, for any legal shape. It has not yet run on a
// GPU: tests/emulated checks its logic on the CPU, and the tiles below come from a budget, not a
// sweep.
//
// Up to 128 rows, reading b takes the time, so tiles are narrow enough for nearly every
// multiprocessor to read, and clusters divide k where that would have each read too much of a.
// Above, the tensor cores take the time, so tiles are as large as the registers allow.
#include "persistent.cuh"

namespace fp8_groupwise_gemm {

// clang-format off
struct Quartered64x80  { static constexpr int kRows = 64,  kCols = 80,  kStages = 11, kAtOnce = 2, kSharers = 1, kSplit = 4, kFetchBytes = 256; };
struct Halved64x64     { static constexpr int kRows = 64,  kCols = 64,  kStages = 12, kAtOnce = 2, kSharers = 1, kSplit = 2, kFetchBytes = 256; };
struct Halved64x112    { static constexpr int kRows = 64,  kCols = 112, kStages = 9,  kAtOnce = 2, kSharers = 1, kSplit = 2, kFetchBytes = 256; };
struct Whole64x64      { static constexpr int kRows = 64,  kCols = 64,  kStages = 12, kAtOnce = 2, kSharers = 1, kSplit = 1, kFetchBytes = 256; };

struct Quartered128x80 { static constexpr int kRows = 128, kCols = 80,  kStages = 7,  kAtOnce = 1, kSharers = 1, kSplit = 4, kFetchBytes = 256; };
struct Halved128x64    { static constexpr int kRows = 128, kCols = 64,  kStages = 8,  kAtOnce = 1, kSharers = 1, kSplit = 2, kFetchBytes = 256; };
struct Halved128x112   { static constexpr int kRows = 128, kCols = 112, kStages = 6,  kAtOnce = 1, kSharers = 1, kSplit = 2, kFetchBytes = 256; };
struct Whole128x64     { static constexpr int kRows = 128, kCols = 64,  kStages = 8,  kAtOnce = 1, kSharers = 1, kSplit = 1, kFetchBytes = 256; };
struct Whole128x96     { static constexpr int kRows = 128, kCols = 96,  kStages = 7,  kAtOnce = 1, kSharers = 1, kSplit = 1, kFetchBytes = 256; };
struct Whole128x128    { static constexpr int kRows = 128, kCols = 128, kStages = 5,  kAtOnce = 1, kSharers = 1, kSplit = 1, kFetchBytes = 256; };

struct Paired128x176   { static constexpr int kRows = 128, kCols = 176, kStages = 4,  kAtOnce = 1, kSharers = 2, kSplit = 1, kFetchBytes = 256; };
struct Paired128x256   { static constexpr int kRows = 128, kCols = 256, kStages = 3,  kAtOnce = 1, kSharers = 2, kSplit = 1, kFetchBytes = 256; };
// clang-format on

using Launcher = void (*)(const Args&);

// A split pays if k is long and all its clusters run at once. Clusters of 4 cannot fill the uneven
// groups of multiprocessors: an H100 holds 30, not 33.
template <class Config>
bool splits_well(const Shape& shape, int least_k) {
  const int room = common::multiprocessors() * (Config::kSplit > 2 ? 7 : 8) / 8;
  return shape.k >= least_k && plan_for<Config>(shape).tiles * Config::kSplit <= unsigned(room);
}

// The config whose busiest block ends first, counting a fixed cost for each tile.
template <class... Configs>
Launcher shortest_queue(const Shape& shape) {
  constexpr int kFixedCols = 32;
  const Plan plans[]{plan_for<Configs>(shape)...};
  std::int64_t costs[]{(Configs::kCols + kFixedCols)...};
  for (std::size_t i = 0; i < sizeof...(Configs); ++i)
    costs[i] *= common::ceil_div(plans[i].tiles, plans[i].clusters);
  const Launcher launchers[]{launch<Configs>...};
  return launchers[std::ranges::min_element(costs) - costs];
}

inline Launcher choose(const Shape& shape) {
  if (shape.m <= 64) {
    if (splits_well<Quartered64x80>(shape, 4096)) return launch<Quartered64x80>;
    if (splits_well<Halved64x64>(shape, 2048)) return launch<Halved64x64>;
    if (splits_well<Halved64x112>(shape, 8192)) return launch<Halved64x112>;
    return launch<Whole64x64>;
  }
  if (splits_well<Quartered128x80>(shape, 4096)) return launch<Quartered128x80>;
  if (splits_well<Halved128x64>(shape, 2048)) return launch<Halved128x64>;
  if (splits_well<Halved128x112>(shape, 4096)) return launch<Halved128x112>;
  if (shape.m <= 128) return shortest_queue<Whole128x128, Whole128x96, Whole128x64>(shape);
  return shortest_queue<Paired128x256, Paired128x176, Whole128x128, Whole128x64>(shape);
}

}  // namespace fp8_groupwise_gemm

void custom_kernel(const podium::fp8_groupwise_gemm::Args& args) {
  fp8_groupwise_gemm::choose(args)(args);
}
