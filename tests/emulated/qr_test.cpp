// Both QR entries. The configs for taller matrices are given small ones here, and tall ones in
// tests/library.
#include <gtest/gtest.h>

#include <set>

#include "emulated/trial.h"
#include "emulated/twins.h"
#include "kernels/qr/contest.cuh"

namespace tuned {
#include "kernels/qr/tuned.cu"  // NOLINT(bugprone-suspicious-include)
}
namespace accurate {
#include "kernels/qr/accurate.cu"  // NOLINT(bugprone-suspicious-include)
}

namespace qr {
namespace {

emulated::Trial trial(int batch, int n, const std::string& family, unsigned seed, bool strict) {
  emulated::settings = {};
  return {"qr",
          "batch=" + std::to_string(batch) + ",n=" + std::to_string(n) + ",family=" + family,
          2,
          {seed},
          contest::prepare({batch, n}),
          3,
          strict};
}

TEST(EmulatedQr, IsRightInAWarpAndInShortStrips) {
  for (const int n : {1, 2, 31, 32, 33, 47, 48, 64, 100}) {
    EXPECT_EQ(trial(2, n, "mixed", n, false).failure(tuned::custom_kernel), "");
    EXPECT_EQ(trial(2, n, "dense", n + 1, true).failure(accurate::custom_kernel), "");
  }
}

TEST(EmulatedQr, IsRightWithACornerOfEverySize) {
  for (int n = 1; n <= 64; ++n)
    EXPECT_EQ(trial(2, n, "mixed", n, true).failure(accurate::custom_kernel), "") << n;
}

TEST(EmulatedQr, IsRightOnEveryFamily) {
  unsigned seed = 0;
  for (const std::string family : {"upper", "diagonal", "rankdef", "nearrank", "clustered", "band",
                                   "nearcollinear", "rowscale"})
    EXPECT_EQ(trial(1, 130, family + ",scale=1e-6", ++seed, true).failure(accurate::custom_kernel),
              "");
}

TEST(EmulatedQr, RoundsItsUpdatesWithinTheGate) {
  EXPECT_EQ(trial(1, 448, "dense", 1, false).failure(tuned::custom_kernel), "");
}

TEST(EmulatedQr, RoundsNoColumnWhoseSquaresLeaveTheRangeOfAFloat) {
  const auto bears = [](float value, float count) {
    return column_bears_rounding({value, count * value, count * (value * value)}, 512);
  };
  EXPECT_TRUE(bears(0, 0));
  for (const float value : {1e-15F, 1.0F, 1e15F}) EXPECT_TRUE(bears(value, 512)) << value;
  for (const float value : {1e-30F, 1.0F, 1e30F, FLT_MAX}) EXPECT_FALSE(bears(value, 1)) << value;
}

template <class Config, class Accuracy = FullAccuracy>
void launch_with(const podium::qr::Args& args) {
  strips::launch_of<Config>(args.batch * pieces(args.n), nullptr)(
      strips::geqrf<Config, Accuracy, Square>,
      contest::plan->job({args.a, args.h, args.tau}, args.workspace));
}

TEST(EmulatedQr, IsRightWhereBlocksOfAClusterRunOutOfRows) {
  using strips::StripConfig;
  EXPECT_EQ(trial(1, 161, "dense", 1, true).failure(launch_with<StripConfig<2, 16, 2, 1>>), "");
  EXPECT_EQ(trial(1, 130, "nearcollinear", 2, true).failure(launch_with<StripConfig<2, 16, 4, 1>>),
            "");
}

// Householder's method would hide a fault in from_gram.cuh, so these decide for it and count.
template <bool kAccepts>
struct Deciding : FullAccuracy {
  static inline std::set<int> asked;  // the strips, by their rows

  static float most_growth(int rows, bool /*is_flat*/) {
    asked.insert(rows);
    return kAccepts ? FLT_MAX : 0;
  }
};

template <class Config, bool kAccepts>
void expect_eliminations(const std::string& family) {
  Deciding<kAccepts>::asked.clear();
  EXPECT_EQ(trial(1, 170, family, 1, true).failure(launch_with<Config, Deciding<kAccepts>>), "");
  EXPECT_EQ(Deciding<kAccepts>::asked, (std::set{170, 138, 106, 74})) << family;
}

TEST(EmulatedQr, FactorsFromTheGramMatrixHoweverLittleIsLeftOfAColumn) {
  using strips::StripConfig;
  for (const std::string family : {"dense", "nearrank"}) {
    expect_eliminations<StripConfig<1, 8, 1, 1>, true>(family);
    expect_eliminations<StripConfig<2, 16, 2, 1>, true>(family);
  }
}

TEST(EmulatedQr, GetsItsRowsBackWhereTheGramMatrixIsRefused) {
  using strips::StripConfig;
  expect_eliminations<StripConfig<1, 8, 1, 1>, false>("dense");
  expect_eliminations<StripConfig<2, 16, 2, 1>, false>("nearcollinear");
}

TEST(EmulatedQr, NeedsNeitherAClearedWorkspaceNorTwoBlocksAtOnce) {
  emulated::Trial again = trial(2, 70, "mixed", 1, true);
  again.seeds = {1, 2, 3};
  again.resident_clusters = 1;
  EXPECT_EQ(again.failure(accurate::custom_kernel), "");
}

TEST(EmulatedQr, HandsOutEveryStripOnceAndAfterThoseToItsLeft) {
  for (int batch = 1; batch < 8; ++batch) {
    for (int strips = 1; strips < 7; ++strips) {
      for (int lag = 0; lag < batch; ++lag) {
        std::vector<int> given(batch);
        for (int ticket = 0; ticket < batch * strips; ++ticket) {
          const auto [matrix, index] = qr::strips::place_of(ticket, batch, strips, lag);
          ASSERT_EQ(index, given.at(matrix)++) << batch << " " << strips << " " << lag;
        }
        EXPECT_EQ(given, std::vector<int>(batch, strips));
      }
    }
  }
}

TEST(EmulatedQr, IsRightWhereStripsGoInPairs) {
  const auto in_pairs = +[](const podium::qr::Args& args) {
    using Config = strips::StripConfig<2, 8, 1, 2>;
    auto job = contest::plan->job({args.a, args.h, args.tau}, args.workspace);
    job.lag = 1;
    strips::launch_of<Config>(args.batch * pieces(args.n), nullptr)(
        strips::geqrf<Config, FullAccuracy, Square>, job);
  };
  for (const int n : {128, 130}) EXPECT_EQ(trial(3, n, "mixed", n, true).failure(in_pairs), "");
}

TEST(EmulatedQr, IsRightUnblocked) {
  EXPECT_EQ(trial(2, 35, "mixed", 1, true).failure(+[](const podium::qr::Args& args) {
    unblocked::launch(args.batch, args.n, {args.a, args.h, args.tau}, nullptr);
  }),
            "");
}

}  // namespace
}  // namespace qr
