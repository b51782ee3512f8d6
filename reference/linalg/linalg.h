// The fp64 operations that generators and checkers need: cuBLAS and cuSOLVER, or Eigen on the CPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "device/device.h"

namespace podium::reference {

using Index = std::int64_t;

// A view of `count` row-major matrices in a device's memory.
struct Matrices {
  double* data = nullptr;
  Index count = 0;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index matrix_stride = 0;

  __host__ __device__ double& operator()(Index matrix, Index row, Index col) const {
    return data[matrix * matrix_stride + row * row_stride + col];
  }
  [[nodiscard]] Matrices block(Index row, Index col, Index block_rows, Index block_cols) const {
    return {&(*this)(0, row, col), count, block_rows, block_cols, row_stride, matrix_stride};
  }
};

// Contiguous matrices that own their memory, which starts out undefined.
class OwnedMatrices {
 public:
  OwnedMatrices(Device& device, Index count, Index rows, Index cols)
      : memory_(device.allocate(count * rows * cols * sizeof(double))),
        view_{reinterpret_cast<double*>(memory_.get()), count, rows, cols, cols, rows * cols} {}

  [[nodiscard]] const Matrices& view() const { return view_; }

 private:
  Memory memory_;
  Matrices view_;
};

// Which operands are transposed: a·b, aᵀ·b or a·bᵀ.
enum class Form : std::uint8_t { ab, atb, abt };

// c = alpha·op(a)·op(b) + beta·c for each matrix. With beta 0, c is not read.
void multiply(Device& device, Form form, const Matrices& a, const Matrices& b, const Matrices& c,
              double alpha = 1, double beta = 0);

// These work in place on one contiguous, column-major n×n matrix, as LAPACK does.
// Leaves the factor in the lower triangle; false where the matrix is not positive definite.
bool factor_cholesky(Device& device, double* a, Index n);
// Leaves R in the upper triangle.
void factor_qr(Device& device, double* a, Index n);

}  // namespace podium::reference
