//!POPCORN leaderboard gemm_n256
//!PODIUM arch sm_90a
// c[m,256] = a[m,7168] · b[256,7168]ᵀ for any m, with a kernel for each thing that can bound it.
#include "pipelined.cuh"
#include "small_m.cuh"

// clang-format off
struct UpTo448  { static constexpr int kRows = 64,  kCols = 128, kStages = 8, kSharers = 1, kSplit = 8, kFetchBytes = 128; };
struct UpTo960  { static constexpr int kRows = 64,  kCols = 256, kStages = 5, kSharers = 1, kSplit = 7, kFetchBytes = 128; };
struct UpTo2112 { static constexpr int kRows = 64,  kCols = 128, kStages = 8, kSharers = 1, kSplit = 2, kFetchBytes = 128; };
struct UpTo4224 { static constexpr int kRows = 64,  kCols = 256, kStages = 5, kSharers = 1, kSplit = 2, kFetchBytes = 128; };
struct Tall     { static constexpr int kRows = 192, kCols = 128, kStages = 5, kSharers = 2, kSplit = 1, kFetchBytes = 256; };
struct Taller   { static constexpr int kRows = 224, kCols = 128, kStages = 5, kSharers = 2, kSplit = 1, kFetchBytes = 256; };
// clang-format on

// How many rows the busiest multiprocessor works through.
template <class Config>
std::int64_t longest_queue(std::int64_t m) {
  static const std::int64_t pairs = common::multiprocessors() / 2;
  return common::ceil_div(m, Config::kRows * pairs) * Config::kRows;
}

void custom_kernel(const podium::gemm_n256::Args& args) {
  using namespace gemm_n256;
  const std::int64_t m = args.m;
  if (m <= small_m::kMostRows) return small_m::launch(args);
  if (m <= 448) return pipelined::launch<UpTo448>(args);
  if (m <= 960) return pipelined::launch<UpTo960>(args);
  if (m <= 2112) return pipelined::launch<UpTo2112>(args);
  if (m <= 4224) return pipelined::launch<UpTo4224>(args);
  if (longest_queue<Tall>(m) < longest_queue<Taller>(m)) return pipelined::launch<Tall>(args);
  pipelined::launch<Taller>(args);
}
