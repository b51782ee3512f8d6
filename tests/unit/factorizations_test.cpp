// The two factorizations' gates and input families, against their definitions.
#include <Eigen/Eigenvalues>

#include "support/tensors.h"

namespace podium::test {
namespace {

constexpr double kEps = 0x1p-23;
using Matrix = Eigen::MatrixXd;

Matrix input_of(const char* problem, const std::string& family, int n = 64) {
  const Tensors t(problem, fmt::format("batch=1,n={},family={}", n, family));
  return Eigen::Map<Eigen::MatrixXf>(t.get<float>("a").data(), n, n).transpose().cast<double>();
}

Eigen::VectorXd eigenvalues(const Matrix& a) {
  return Eigen::SelfAdjointEigenSolver<Matrix>(a, Eigen::EigenvaluesOnly).eigenvalues();
}
double rms(const Matrix& a) { return std::sqrt(a.array().square().mean()); }

TEST(Cholesky, AWorkedExample) {
  const Tensors t("cholesky", "batch=1,n=2");
  t.set<float>("a", {4, 2, 2, 10});
  t.set<float>("l", {2, 0, 1, 3});
  EXPECT_EQ(t.check().gate.used, 0);
  t.set<float>("l", {2, 0, 1, 3.5});
  EXPECT_NEAR(t.check().gate.used, 3.25 / (20 * 2 * kEps * 12), 1e-6);
  EXPECT_THAT(t.check().gate.message, HasSubstr("(l·lᵀ)[1, 1] is 13.25, expected 10"));
  t.set<float>("l", {2, 0, 1, -3});
  EXPECT_EQ(t.check().gate.message, "l[0, 1, 1] is -3, expected a positive number");
  // The right product from a factor that is not triangular.
  t.set<float>("a", {5, 5, 5, 10});
  t.set<float>("l", {2, 1, 1, 3});
  EXPECT_THAT(t.check().gate.message, HasSubstr("l[0, 0, 1] is 1, expected 0"));
}

TEST(Cholesky, Families) {
  for (const char* family :
       {"dense", "diagonal", "spectrum", "lowrank", "rowscale", "tridiagonal"}) {
    const Matrix a = input_of("cholesky", family);
    EXPECT_EQ(a, a.transpose()) << family;
    EXPECT_GT(eigenvalues(a)[0], 0) << family;
  }
  EXPECT_NEAR(eigenvalues(input_of("cholesky", "dense"))[0], 0.01, 0.002);
  EXPECT_NEAR(input_of("cholesky", "dense,scale=1e6").diagonal().mean(), 1.01e6, 0.08e6);
  EXPECT_NEAR(input_of("cholesky", "diagonal,cond=3")(21, 21), 0.1, 1e-7);
  const auto low = eigenvalues(input_of("cholesky", "lowrank,cond=4"));
  EXPECT_NEAR(low[55], 1e-4, 1e-5);
  EXPECT_GT(low[56], 1);
  const Matrix scaled = input_of("cholesky", "rowscale,cond=4");
  EXPECT_NEAR(std::log10(scaled(0, 0) / scaled(63, 63)), 4, 0.4);
  const Matrix band = input_of("cholesky", "tridiagonal");
  EXPECT_TRUE(band.diagonal().minCoeff() >= 1.5 && band.diagonal().maxCoeff() <= 2.5 &&
              band.diagonal(1).cwiseAbs().maxCoeff() <= 0.25);
  EXPECT_EQ((band.array() != 0).count(), 64 + 2 * 63);
}

TEST(Cholesky, TheSpectrumFamilyHasItsEigenvaluesInARandomBasis) {
  const Matrix a = input_of("cholesky", "spectrum,cond=3");
  for (int i = 0; i < 64; ++i) EXPECT_NEAR(eigenvalues(a)[63 - i], std::pow(10, -i / 21.0), 1e-6);
  // A uniformly random orthogonal matrix has n·E[q⁴] = 3/(n + 2).
  const Matrix q = Eigen::SelfAdjointEigenSolver<Matrix>(a).eigenvectors();
  EXPECT_NEAR(64 * q.array().pow(4).mean(), 3.0 / 66, 0.005);
}

TEST(Qr, AWorkedExample) {
  // The reflector (1, 0.5) with tau 1.6 sends (3, 4) to (-5, 0), and (1, 2) to (-2.2, 0.4).
  const Tensors t("qr", "batch=1,n=2");
  t.set<float>("a", {3, 1, 4, 2});
  t.set<float>("h", {-5, -2.2, 0.5, 0.4});
  t.set<float>("tau", {1.6, 0});
  EXPECT_LT(t.check().gate.used, 0.05);
  EXPECT_LT(t.problem().reference_distance(t.in_pieces_of(1)).value_or(1), 1e-7);
  t.set<float>("h", {-5, -2.2, 0.5, -0.4});
  EXPECT_NEAR(t.check().gate.used, 0.8 / (20 * 2 * kEps * 7), 1);
  t.set<float>("tau", {1.6, 2});
  EXPECT_LT(t.check().gate.used, 0.05);
  // R = Qᵀ·a holds, for a Q that is not orthogonal.
  t.set<float>("h", {-5, -2.2, 0.5, 0.2});
  t.set<float>("tau", {1.6, 0.5});
  EXPECT_THAT(t.check().gate.message, HasSubstr("‖Qᵀ·Q − I‖ is 0.75"));
}

TEST(Qr, Families) {
  const Matrix dense = input_of("qr", "dense,cond=0");
  EXPECT_NEAR(rms(dense), 1, 0.04);
  EXPECT_NEAR(dense.array().pow(4).mean(), 3, 0.5);
  EXPECT_NEAR(std::log10(rms(input_of("qr", "dense,cond=4").col(63))), -4, 0.15);
  EXPECT_TRUE(input_of("qr", "upper").isUpperTriangular(0));
  EXPECT_NEAR(input_of("qr", "diagonal").diagonal().cwiseAbs().minCoeff(), 0.01, 1e-8);
  const Matrix rankdef = input_of("qr", "rankdef");
  EXPECT_TRUE(rankdef.rightCols(16).isZero(0) && !rankdef.col(47).isZero());
  const Matrix nearrank = input_of("qr", "nearrank");
  EXPECT_NEAR(rms(nearrank.rightCols(16) - nearrank.leftCols(16)), 1e-5, 1e-6);
  const Matrix clustered = input_of("qr", "clustered");
  EXPECT_NEAR(rms(clustered.leftCols(30)), 1, 0.1);
  EXPECT_NEAR(rms(clustered.middleCols(30, 4)) / std::sqrt(kEps), 1, 0.2);
  EXPECT_NEAR(rms(clustered.rightCols(30)) / (4 * kEps), 1, 0.1);
  EXPECT_EQ((input_of("qr", "band").array() != 0).count(), 64 + 2 * 63 + 2 * 62);
  const Matrix collinear = input_of("qr", "nearcollinear");
  EXPECT_NEAR(rms(collinear.leftCols(32) - collinear.rightCols(32)), 1.414e-4, 1e-5);
  EXPECT_NEAR(std::log10(rms(input_of("qr", "rowscale").row(63))), -4, 0.15);
}

TEST(Qr, AMixedBatchHoldsBothKinds) {
  for (std::uint64_t key = 0; key < 50; ++key) {
    const Tensors mixed("qr", "batch=2,n=16,family=mixed,cond=2", key);
    const Tensors dense("qr", "batch=2,n=16,cond=2", key);
    const auto same = [&](std::size_t m) {
      return std::ranges::equal(mixed.get<float>("a").subspan(256 * m, 256),
                                dense.get<float>("a").subspan(256 * m, 256));
    };
    EXPECT_NE(same(0), same(1));
  }
}

TEST(Pieces, ChangeNeitherInputsNorFindings) {
  for (const auto& [problem, name, outputs] :
       std::vector<std::tuple<const char*, const char*, Words>>{
           {"cholesky", "batch=3,n=37", {"l"}},
           {"cholesky", "batch=2,n=20,family=spectrum", {"l"}},
           {"qr", "batch=3,n=70", {"h", "tau"}},
           {"fp8_groupwise_gemm", "m=5,n=32,k=256,l=2", {"c"}}}) {
    const Tensors t(problem, name);
    for (const auto& output : outputs) std::ranges::fill(t.get<char>(output), 0x3C);
    const Finding whole = t.check().gate;
    t.problem().generate(t.in_pieces_of(5000), 1);
    const Finding pieces = t.problem().check(t.in_pieces_of(5000)).gate;
    EXPECT_NEAR(pieces.used / whole.used, 1, 1e-6) << name;
    EXPECT_EQ(pieces.message, whole.message);
  }
}

}  // namespace
}  // namespace podium::test
