//!POPCORN leaderboard gemm_n256
//!PODIUM arch sm_90a
// c[m,256] = a[m,7168] · b[256,7168]ᵀ for any m, with a kernel for each thing that can bound it.
#include "few_rows.cuh"
#include "pipelined.cuh"
#include "split_k.cuh"

struct UpTo16 {
  static constexpr int kRows = 16, kCols = 16, kSplit = 8, kWarps = 7;
};
struct UpTo32 {
  static constexpr int kRows = 32, kCols = 16, kSplit = 8, kWarps = 7;
};
struct UpTo128 {
  static constexpr int kRows = 32, kCols = 32, kSplit = 8, kWarps = 7;
};
struct Hundreds {
  static constexpr int kRows = 128, kCols = 128, kStages = 3, kSharers = 1, kSplit = 7;
};
struct Thousands {
  static constexpr int kRows = 96, kCols = 256, kStages = 5, kSharers = 2, kSplit = 1;
};
struct Tall {
  static constexpr int kRows = 112, kCols = 256, kStages = 4, kSharers = 2, kSplit = 1;
};

void custom_kernel(const podium::gemm_n256::Args& args) {
  using namespace gemm_n256;
  static const int sms = common::multiprocessors();
  const std::int64_t m = args.m;
  if (m <= few_rows::kMostRows) return few_rows::launch<14>(args);
  if (m <= 16) return split_k::launch<UpTo16>(args);
  if (m <= 32) return split_k::launch<UpTo32>(args);
  if (m <= 128) return split_k::launch<UpTo128>(args);
  if (m <= 4096) return pipelined::launch<Hundreds>(args);
  if (m <= std::int64_t{Thousands::kRows} * sms) return pipelined::launch<Thousands>(args);
  pipelined::launch<Tall>(args);
}
