// Each config of kernels/fp8_groupwise_gemm/hopper.cu, on shapes that reach its edges.
#include <gtest/gtest.h>

#include "emulated/trial.h"
#include "emulated/twins.h"
#include "kernels/fp8_groupwise_gemm/hopper.cu"  // NOLINT(bugprone-suspicious-include)

namespace fp8_groupwise_gemm {
namespace {

// With only two multiprocessors, each block has several tiles to work through.
void expect_pass(Launcher launcher, int m, int n, int steps, int l, int multiprocessors = 2) {
  const std::string fields = "m=" + std::to_string(m) + ",n=" + std::to_string(n) +
                             ",k=" + std::to_string(steps * kDepth) + ",l=" + std::to_string(l);
  EXPECT_EQ((emulated::Trial{"fp8_groupwise_gemm", fields, multiprocessors}.failure(launcher)), "");
}

template <class Config>
void expect_config_passes() {
  // A whole tile, deep enough to wrap the ring, in steps that a split cannot share evenly.
  expect_pass(launch<Config>, Config::kRows, Config::kCols,
              Config::kSplit * (Config::kStages + 2) + 1, 1);
  // Ragged both ways, with an odd m, in batches; tiles straddle the scales of b.
  expect_pass(launch<Config>, Config::kRows + 3, std::max(Config::kCols, 128) + 16, 3, 2);
  expect_pass(launch<Config>, 1, 16, 1, 1);
}

TEST(EmulatedFp8Gemm, TilesOf64Rows) {
  expect_config_passes<Halved64x32>();
  expect_config_passes<Halved64x64>();
  expect_config_passes<Whole64x64>();
  expect_config_passes<Deep64x64>();
}

TEST(EmulatedFp8Gemm, WholeTilesOf128Rows) {
  expect_config_passes<Whole128x64>();
  expect_config_passes<Whole128x128>();
}

TEST(EmulatedFp8Gemm, PairedTiles) {
  expect_config_passes<Paired128x176>();
  expect_config_passes<Paired128x256>();
  expect_pass(launch<Paired128x176>, 260, 528, 1, 1);  // the third tile lies under three scales
  expect_pass(launch<Paired128x256>, 260, 528, 1, 1);  // a step is both a tile's first and its last
}

TEST(EmulatedFp8Gemm, AThinLastWaveIsTakenInPieces) {
  emulated::settings = {4};
  const Plan plan = plan_for<Paired128x256>({.m = 130, .n = 768, .k = 256, .l = 1});
  EXPECT_EQ(plan.whole_tiles, 2);
  EXPECT_EQ(plan.tiles, 4);
  expect_pass(launch<Paired128x256>, 130, 768, 5, 1, 4);
  expect_pass(launch<Paired128x256>, 3, 48, 2, 3, 4);  // the second piece lies outside c
}

TEST(EmulatedFp8Gemm, TheEntryPassesTheSmallSuitesTests) {
  expect_pass(custom_kernel, 7, 144, 2, 1);
  expect_pass(custom_kernel, 129, 272, 3, 2);
  expect_pass(custom_kernel, 40, 128, 1, 3);
}

TEST(EmulatedFp8Gemm, TheOrderVisitsEveryTileOnce) {
  const Shape shape{.m = 19 * 128, .n = 5 * 64, .k = 16384, .l = 3};
  const Plan plan = plan_for<Whole128x64>(shape);
  ASSERT_EQ(plan.last_band, 2);
  ASSERT_EQ(plan.last_height.value, 3);
  int visits[3][19][5]{};
  for (unsigned index = 0; index < plan.tiles; ++index) {
    const Tile tile = Share<Whole128x64>{plan}.tile(index);
    ASSERT_TRUE(tile.batch < shape.l && tile.first_row < shape.m && tile.first_col < shape.n);
    EXPECT_EQ(++visits[tile.batch][tile.first_row / 128][tile.first_col / 64], 1);
  }
  EXPECT_EQ(plan.tiles, 3 * 19 * 5);
}

TEST(EmulatedFp8Gemm, TheDivisorIsExactAtItsLimits) {
  constexpr unsigned kMost = (1U << 31) - 1;
  for (const unsigned divisor : {1U, 2U, 3U, 7U, 641U, 65535U, 65537U, (1U << 30) + 1, kMost}) {
    const unsigned last_multiple = kMost / divisor * divisor;
    for (const unsigned number :
         {0U, divisor - 1, divisor, last_multiple - 1, last_multiple, kMost}) {
      unsigned left = number;
      EXPECT_EQ(common::Divisor(divisor).divide(left), number / divisor);
      EXPECT_EQ(left, number % divisor);
    }
  }
}

TEST(EmulatedFp8Gemm, TheRankedCasesTakeTheDocumentedTiles) {
  emulated::settings = {132};
  const auto expect_tiles = [](int n, int k, Launcher at_64, Launcher at_128, Launcher at_4096) {
    EXPECT_EQ(choose({64, n, k, 1}), at_64) << n << "," << k;
    EXPECT_EQ(choose({128, n, k, 1}), at_128) << n << "," << k;
    EXPECT_EQ(choose({4096, n, k, 1}), at_4096) << n << "," << k;
  };
  expect_tiles(2112, 7168, launch<Halved64x32>, launch<Halved64x64>, launch<Paired128x176>);
  expect_tiles(24576, 1536, launch<Whole64x64>, launch<Whole128x64>, launch<Paired128x256>);
  expect_tiles(32768, 512, launch<Whole64x64>, launch<Whole128x64>, launch<Paired128x256>);
  expect_tiles(7168, 16384, launch<Whole64x64>, launch<Whole128x64>, launch<Paired128x256>);
  expect_tiles(4096, 7168, launch<Halved64x64>, launch<Deep64x64>, launch<Paired128x256>);
  expect_tiles(7168, 2048, launch<Whole64x64>, launch<Whole128x64>, launch<Paired128x256>);
}

}  // namespace
}  // namespace fp8_groupwise_gemm
