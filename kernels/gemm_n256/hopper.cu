//!POPCORN leaderboard gemm_n256
//!PODIUM arch sm_90a
// c[m,256] = a[m,7168] · b[256,7168]ᵀ for any m, with a kernel for each thing that can bound it.
//
// A cluster lies within one group of multiprocessors, and the groups are uneven: the H100 that
// this was tuned on holds 15 clusters of 7 or 8, and 7 of 16. One more would cost a second wave,
// and nearly double the time, which is why tiles have such odd widths.
#include "few_rows.cuh"
#include "pipelined.cuh"
#include "split_k.cuh"

// clang-format off
struct UpTo16 { static constexpr int kRows = 16, kAcross = 32, kSplit = 7,  kWarps = 8, kBlocksPerSm = 2; };
struct UpTo32 { static constexpr int kRows = 32, kAcross = 15, kSplit = 8,  kWarps = 7, kBlocksPerSm = 1; };
struct UpTo64 { static constexpr int kRows = 32, kAcross = 7,  kSplit = 8,  kWarps = 7, kBlocksPerSm = 1; };
struct UpTo80 { static constexpr int kRows = 80, kAcross = 7,  kSplit = 16, kWarps = 7, kBlocksPerSm = 1; };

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
  if (m <= few_rows::kMostRows) return few_rows::launch<14>(args);
  if (m <= 16) return split_k::launch<UpTo16>(args);
  if (m <= 32) return split_k::launch<UpTo32>(args);
  if (m <= 64) return split_k::launch<UpTo64>(args);
  if (m <= 80) return split_k::launch<UpTo80>(args);
  if (m <= 448) return pipelined::launch<UpTo448>(args);
  if (m <= 960) return pipelined::launch<UpTo960>(args);
  if (m <= 2112) return pipelined::launch<UpTo2112>(args);
  if (m <= 4224) return pipelined::launch<UpTo4224>(args);
  if (longest_queue<Tall>(m) < longest_queue<Taller>(m)) return pipelined::launch<Tall>(args);
  pipelined::launch<Taller>(args);
}
