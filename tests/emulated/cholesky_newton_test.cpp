// The iteration on one patch. A whole factorization would pass even if it never converged.
#include <gtest/gtest.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>

#include "emulated/twins.h"
#include "kernels/cholesky/newton.cuh"

namespace cholesky {
namespace {

using Values = std::array<std::array<float, kPatch>, kPatch>;

constexpr int kRows = 256;  // of the whole matrix: the fewest, for which the gate is narrowest

void invert(const Values* a, Values* inverse, bool* converged) {
  struct Layout {
    newton::Masks masks;
    Shared<Split> inverse;
  };
  auto& shared = ptx::static_shared<Layout>();
  shared.masks.fill();
  *converged = newton::invert(Patch::load((*a)[0].data(), kPatch), shared.masks,
                              newton::tolerance_for(kRows), shared.inverse);
  __syncwarp();
  joined(shared.inverse.get()).store((*inverse)[0].data(), kPatch);
}

using Matrix16 = std::array<std::array<double, kPatch>, kPatch>;

// x·yᵀ
Matrix16 times(const Matrix16& x, const Matrix16& y) {
  Matrix16 z{};
  for (int i = 0; i < kPatch * kPatch; ++i) {
    const auto& row = x[i / kPatch];
    z[i / kPatch][i % kPatch] =
        std::inner_product(row.begin(), row.end(), y[i % kPatch].begin(), 0.0);
  }
  return z;
}

// ‖x − y‖ / ‖y‖
double distance(const Matrix16& x, const Matrix16& y) {
  double most = 0;
  double norm = 0;
  for (int i = 0; i < kPatch; ++i) {
    double apart = 0;
    double size = 0;
    for (int j = 0; j < kPatch; ++j) {
      apart += std::abs(x[i][j] - y[i][j]);
      size += std::abs(y[i][j]);
    }
    most = std::max(most, apart);
    norm = std::max(norm, size);
  }
  return most / norm;
}

// If the iteration converges: the share of the gate that its factor uses, or a solve with it.
template <class Correlation>
std::optional<double> share_of_gate(const Correlation& correlation) {
  alignas(16) Values a{};
  alignas(16) Values w{};
  const auto length = [](int i) { return kRowLength * (0.5F + static_cast<float>(i % 5) / 3); };
  for (int i = 0; i < kPatch; ++i) {
    for (int j = 0; j < kPatch; ++j)
      a[i][j] = length(i) * length(j) * (i == j ? 1 : correlation(max(i, j), min(i, j)));
  }
  bool converged = false;
  emulated::settings = {};
  common::Launch{.grid = 1, .threads = 32}(invert, &a, &w, &converged);
  if (!converged) return {};

  Matrix16 unit{};
  Matrix16 inverse{};
  for (int i = 0; i < kPatch; ++i) {
    EXPECT_GT(w[i][i], 0);
    for (int j = 0; j < kPatch; ++j) {
      unit[i][j] = double{a[i][j]} / length(i) / length(j);
      inverse[i][j] = double{w[i][j]} * length(j) / kRowLength;
    }
  }
  const Matrix16 solved = times(unit, inverse);
  Matrix16 l = solved;
  for (int i = 0; i < kPatch; ++i) std::fill(l[i].begin() + i + 1, l[i].end(), 0);
  return std::max(distance(times(l, l), unit), distance(times(solved, l), unit)) /
         (20.0 * kRows * FLT_EPSILON);
}

TEST(EmulatedCholeskyNewton, ConvergesWhereTheDiagonalDominates) {
  EXPECT_LT(share_of_gate([](int, int) { return 0.F; }).value_or(1), 0.01);
  EXPECT_LT(share_of_gate([](int, int) { return 0.02F; }).value_or(1), 0.5);
  EXPECT_LT(share_of_gate([](int i, int j) { return i == j + 1 ? 0.2F : 0; }).value_or(1), 0.5);
  const auto scattered = [](int i, int j) { return 0.05F * std::sin(1.F * (i * i + 7 * i * j)); };
  EXPECT_LT(share_of_gate(scattered).value_or(1), 0.5);
}

TEST(EmulatedCholeskyNewton, IsAccurateWheneverItConverges) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (int thousandths = -500; thousandths < 500; thousandths += 3) {
    const float c = static_cast<float>(thousandths) / 1000;
    Values noise{};
    for (auto& row : noise) std::ranges::generate(row, [&] { return c / 3 * normal(random); });
    for (const auto& share :
         {share_of_gate([c](int, int) { return c / 3; }),
          share_of_gate([c](int i, int j) { return i == j + 1 ? c : 0; }),
          share_of_gate([c](int i, int j) { return std::pow(c, static_cast<float>(i - j)); }),
          share_of_gate([c](int, int j) { return j == 0 ? c : 0; }),
          share_of_gate([c](int i, int) { return i == kPatch - 1 ? c : 0; }),
          share_of_gate([&](int i, int j) { return noise[i][j]; })})
      EXPECT_LT(share.value_or(0), 0.6) << c;
  }
}

TEST(EmulatedCholeskyNewton, GivesUpOnOtherPatches) {
  for (const float c : {0.9F, 1.F, -0.1F, 3.F, NAN})
    EXPECT_FALSE(share_of_gate([c](int, int) { return c; })) << c;
}

}  // namespace
}  // namespace cholesky
