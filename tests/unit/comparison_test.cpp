// The comparison's statistics, on seeded samples with drift, outliers and differences between
// workers.
#include "stats/comparison.h"

#include <random>

#include "support/workspace.h"

namespace podium::stats {
namespace {

struct Machine {
  double between_workers;  // standard deviation of a worker's level
  double other_level = 0;  // half the workers are this much slower
};

Outcome simulate(std::mt19937_64& random, const Machine& machine, double true_ratio) {
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  std::vector<double> rounds;
  double drift = 0;
  for (;;) {
    std::array<std::vector<double>, 2> samples;
    std::array<double, 2> levels{0, std::log(true_ratio)};
    for (double& level : levels)
      level += machine.between_workers * normal(random) +
               (uniform(random) < 0.5 ? machine.other_level : 0);
    for (std::size_t call = 0; call < 60; ++call) {
      const std::size_t side = (call + call / 2 + rounds.size()) % 2;
      drift += 0.0005 + 0.001 * normal(random);  // 3% a round
      samples[side].push_back(std::exp(levels[side] + drift + 0.01 * normal(random)) *
                              (uniform(random) < 0.08 ? 3 : 1));
    }
    rounds.push_back(round_log_ratio(samples[0], samples[1]));
    if (rounds.size() < kMinRounds) continue;
    const Outcome outcome = decide(ratio_over_rounds(rounds), 0.02, rounds.size() == kMaxRounds);
    if (outcome != Outcome::inconclusive || rounds.size() == kMaxRounds) return outcome;
  }
}

std::map<Outcome, int> outcomes(const Machine& machine, double true_ratio) {
  std::mt19937_64 random(1);
  std::map<Outcome, int> counts;
  for (int run = 0; run < 200; ++run) ++counts[simulate(random, machine, true_ratio)];
  return counts;
}

TEST(Comparison, CallsThatADoubtAddedToOneSideCount) {
  const std::vector<double> honest{40, 40, 40};
  const std::vector<double> honest_when_watched{5, 40, 5, 40, 40};
  EXPECT_NEAR(round_log_ratio(honest, honest_when_watched), 0, 1e-12);
  EXPECT_NEAR(round_log_ratio(honest_when_watched, honest), 0, 1e-12);
  EXPECT_NEAR(round_log_ratio(honest, std::vector<double>(7, 20)), std::log(0.5), 1e-12);
}

TEST(Comparison, AKernelIsTheSameAsItself) { EXPECT_EQ(outcomes({0.003}, 1)[Outcome::same], 200); }

TEST(Comparison, WorkersThatDifferBySixPercentGiveNoFalseSlowdown) {
  auto counts = outcomes({0.003, 0.06}, 1);
  EXPECT_EQ(counts[Outcome::slower], 0);
  EXPECT_LE(counts[Outcome::faster], 2);
}

TEST(Comparison, FivePercentIsAlwaysFound) {
  EXPECT_EQ(outcomes({0.01}, 1.05)[Outcome::slower], 200);
  EXPECT_EQ(outcomes({0.01}, 1 / 1.05)[Outcome::faster], 200);
}

TEST(Comparison, ASpeedUpIsNeverLeftUndecided) {
  const Estimate gain{0.975, {0.96, 0.99}};
  EXPECT_EQ(decide(gain, 0.02, false), Outcome::inconclusive);
  EXPECT_EQ(decide(gain, 0.02, true), Outcome::faster);
  EXPECT_EQ(decide({1.02, {1.01, 1.03}}, 0.02, true), Outcome::inconclusive);
}

}  // namespace
}  // namespace podium::stats
