#include "linalg/eigen.h"

#include <Eigen/Cholesky>
#include <Eigen/QR>

namespace podium::reference::eigen {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<RowMajor, 0, Eigen::OuterStride<>>;
using Square = Eigen::Map<Eigen::MatrixXd>;

View view_of(const Matrices& m, Index matrix) {
  return {&m(matrix, 0, 0), m.rows, m.cols, Eigen::OuterStride<>(m.row_stride)};
}

}  // namespace

void multiply(Form form, const Matrices& a, const Matrices& b, const Matrices& c, double alpha,
              double beta) {
  for (Index i = 0; i < c.count; ++i) {
    View result = view_of(c, i);
    if (beta == 0) {
      result.setZero();
    } else {
      result *= beta;
    }
    if (form == Form::ab) result.noalias() += alpha * view_of(a, i) * view_of(b, i);
    if (form == Form::atb) result.noalias() += alpha * view_of(a, i).transpose() * view_of(b, i);
    if (form == Form::abt) result.noalias() += alpha * view_of(a, i) * view_of(b, i).transpose();
  }
}

bool factor_cholesky(double* a, Index n) {
  const Eigen::LLT<Eigen::MatrixXd> factor(Square(a, n, n));
  Square(a, n, n) = factor.matrixLLT();
  return factor.info() == Eigen::Success;
}

void factor_qr(double* a, Index n) {
  Square(a, n, n) = Eigen::HouseholderQR<Eigen::MatrixXd>(Square(a, n, n)).matrixQR();
}

}  // namespace podium::reference::eigen
