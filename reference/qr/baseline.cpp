//!POPCORN leaderboard qr
#include <podium/qr.h>

#include <Eigen/QR>

#include "../vendor/eigen.h"

using namespace vendor;

void custom_kernel(const podium::qr::Args& args) {
  const Index n = args.n;
  Eigen::HouseholderQR<Eigen::MatrixXf> factor(n, n);
  for (Index i = 0; i < args.batch; ++i) {
    factor.compute(Eigen::Map<const Matrix>(args.a + i * n * n, n, n));
    Eigen::Map<Matrix>(args.h + i * n * n, n, n) = factor.matrixQR();
    Eigen::Map<Eigen::VectorXf>(args.tau + i * n, n) = factor.hCoeffs();
  }
}
