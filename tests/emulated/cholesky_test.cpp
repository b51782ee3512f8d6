// Both Cholesky entries, in every regime and through every redo.
#include <gtest/gtest.h>

#include <optional>

#include "emulated/trial.h"
#include "emulated/twins.h"
#include "kernels/cholesky/plan.cuh"
#include "podium/cholesky.h"

namespace tuned {
#include "kernels/cholesky/tuned.cu"  // NOLINT(bugprone-suspicious-include)
}
namespace accurate {
#include "kernels/cholesky/accurate.cu"  // NOLINT(bugprone-suspicious-include)
}

namespace cholesky {
namespace {

// With two multiprocessors a grid has up to six blocks, of which three run together.
emulated::Trial trial(int batch, int n, const std::string& more, unsigned seed, std::size_t room) {
  emulated::settings = {2};
  return {"cholesky", "batch=" + std::to_string(batch) + ",n=" + std::to_string(n) + "," + more,
          2,          {seed},
          room,       3};
}

void expect_pass(int batch, int n, const std::string& more, unsigned seed) {
  emulated::Trial both = trial(batch, n, more, seed, 0);
  both.workspace_bytes = tuned::prepare({batch, n});
  EXPECT_EQ(both.failure(tuned::custom_kernel), "");
  if (n < kSmallestPlain) both.seeds = {seed + 1};  // they are one kernel there
  both.workspace_bytes = accurate::prepare({batch, n});
  both.strict = true;
  EXPECT_EQ(both.failure(accurate::custom_kernel), "");
}

TEST(EmulatedCholesky, IsRightOnBothSidesOfEveryRegime) {
  for (const int edge : {1, 32, 48, 64, 96, 128, 255, 256}) {
    for (const int n : {edge, edge + 1}) expect_pass(n <= 32 ? 11 : 2, n, "family=dense", n);
  }
}

// Of four matrices with an odd n, each begins at another place in a 16-byte word.
TEST(EmulatedCholesky, IsRightWhereverARaggedFactorBegins) {
  for (const int n : {62, 63, 127}) expect_pass(4, n, "family=dense", n);
}

TEST(EmulatedCholesky, IsRightOnEveryFamily) {
  unsigned seed = 0;
  for (const std::string family : {"diagonal", "spectrum", "lowrank", "rowscale", "tridiagonal"}) {
    for (const int n : {256, 260}) expect_pass(1, n, "scale=1e-9,family=" + family, ++seed);
  }
}

// At cond 5 fp16 is not enough, and at cond 12 the matrix is singular in fp32 and needs the shift.
TEST(EmulatedCholesky, FactorsHardMatricesAgain) {
  for (const int n : {19, 48, 64, 77, 100, 150}) expect_pass(3, n, "family=lowrank,cond=12", 1);
  for (const int n : {256, 320}) expect_pass(1, n, "family=lowrank,cond=5", 1);
  expect_pass(2, 256, "family=lowrank,cond=12", 1);
  expect_pass(2, 257, "family=lowrank,cond=12", 2);
}

TEST(EmulatedCholesky, IsRightInStaggeredGroups) { expect_pass(5, 257, "family=dense", 1); }

TEST(EmulatedCholesky, IsRightWithTooManyRowsForRelays) {
  expect_pass(tiled::kFewRows / 5 + 1, 320, "family=dense", 1);
}

TEST(EmulatedCholesky, UsesTilesWhereSharedMemoryCannotHoldTheMatrix) {
  emulated::Trial small = trial(2, 130, "family=dense", 1, 0);
  EXPECT_EQ(accurate::prepare({2, 130}), 0);
  emulated::settings.shared_bytes_per_sm = 100 << 10;
  small.workspace_bytes = accurate::prepare({2, 130});
  small.strict = true;
  EXPECT_GT(small.workspace_bytes, 0);
  EXPECT_EQ(small.failure(accurate::custom_kernel), "");
}

constexpr int kPanelTiles = 2;

template <class Products>
void launch_in_panels(const podium::cholesky::Args& args) {
  panels::launch<Products>({}, panels::open_blas().get(),
                           {{args.batch, args.n}, args.a, args.l, args.workspace}, kPanelTiles,
                           AlwaysShift{});
}

// The entries take this way only above n = 6144.
TEST(EmulatedCholesky, IsRightInPanels) {
  for (const char* family : {"family=dense", "family=lowrank,cond=12"}) {
    emulated::Trial both =
        trial(2, 270, family, 1, panels::workspace_size({2, 270}, kPanelTiles).bytes);
    EXPECT_EQ(both.failure(launch_in_panels<PlainProductsOfSymmetric>), "");
    both.strict = true;
    both.seeds = {2};
    EXPECT_EQ(both.failure(launch_in_panels<SplitProducts>), "");
  }
}

TEST(EmulatedCholesky, NeedsNeitherAClearedWorkspaceNorTwoBlocksAtOnce) {
  emulated::Trial again = trial(1, 260, "family=lowrank,cond=12", 1, 0);
  again.workspace_bytes = accurate::prepare({1, 260});
  again.seeds = {1, 2, 3};
  again.resident_clusters = 1;
  EXPECT_EQ(again.failure(accurate::custom_kernel), "");
}

}  // namespace
}  // namespace cholesky
