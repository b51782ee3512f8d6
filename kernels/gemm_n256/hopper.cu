//!POPCORN leaderboard gemm_n256
//!PODIUM arch sm_90a
// c[m,256] = a[m,7168] · b[256,7168]ᵀ for any m, with a kernel for each thing that can bound it.
#include <algorithm>

#include "pipelined.cuh"
#include "small_m.cuh"

// clang-format off
struct UpTo448  { static constexpr int kRows = 64, kCols = 128, kStages = 8, kSharers = 1, kSplit = 8, kFetchBytes = 128; };
struct UpTo720  { static constexpr int kRows = 48, kCols = 256, kStages = 5, kSharers = 1, kSplit = 7, kFetchBytes = 128; };
struct UpTo960  { static constexpr int kRows = 64, kCols = 256, kStages = 5, kSharers = 1, kSplit = 7, kFetchBytes = 128; };
struct UpTo1200 { static constexpr int kRows = 80, kCols = 256, kStages = 5, kSharers = 1, kSplit = 7, kFetchBytes = 128; };
struct UpTo1440 { static constexpr int kRows = 48, kCols = 256, kStages = 5, kSharers = 1, kSplit = 4, kFetchBytes = 128; };
struct UpTo2112 { static constexpr int kRows = 64, kCols = 128, kStages = 8, kSharers = 1, kSplit = 2, kFetchBytes = 128; };
struct UpTo3168 { static constexpr int kRows = 96, kCols = 128, kStages = 7, kSharers = 1, kSplit = 2, kFetchBytes = 128; };
struct UpTo4224 { static constexpr int kRows = 64, kCols = 256, kStages = 5, kSharers = 1, kSplit = 2, kFetchBytes = 128; };
struct UpTo6336 { static constexpr int kRows = 96, kCols = 256, kStages = 5, kSharers = 1, kSplit = 2, kFetchBytes = 128; };
template <int kHeight>
struct Tall { static constexpr int kRows = kHeight, kCols = 128, kStages = kHeight > 160 ? 5 : 6, kSharers = 2, kSplit = 1, kFetchBytes = 256; };
// clang-format on

// Takes the height whose busiest multiprocessor ends first, counting a fixed cost for each tile.
template <int... kHeights>
void launch_tall(const podium::gemm_n256::Args& args) {
  constexpr int kFixedRows = 32;
  static const std::int64_t pairs = common::multiprocessors() / 2;
  const std::int64_t costs[]{common::ceil_div(args.m, kHeights * pairs) *
                             (kHeights + kFixedRows)...};
  const decltype(&custom_kernel) launchers[]{gemm_n256::pipelined::launch<Tall<kHeights>>...};
  launchers[std::ranges::min_element(costs) - costs](args);
}

void custom_kernel(const podium::gemm_n256::Args& args) {
  using namespace gemm_n256;
  const std::int64_t m = args.m;
  if (m <= small_m::kMostRows) return small_m::launch(args);
  if (m <= 448) return pipelined::launch<UpTo448>(args);
  if (m <= 720) return pipelined::launch<UpTo720>(args);
  if (m <= 960) return pipelined::launch<UpTo960>(args);
  if (m <= 1200) return pipelined::launch<UpTo1200>(args);
  if (m <= 1440) return pipelined::launch<UpTo1440>(args);
  if (m <= 2112) return pipelined::launch<UpTo2112>(args);
  if (m <= 3168) return pipelined::launch<UpTo3168>(args);
  if (m <= 4224) return pipelined::launch<UpTo4224>(args);
  if (m <= 6336) return pipelined::launch<UpTo6336>(args);
  launch_tall<224, 192, 160, 128>(args);
}
