#include "linalg/linalg.h"

#include "core/error.h"
#include "linalg/eigen.h"
#include "linalg/vendor.h"

namespace podium::reference {
namespace {

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw UnsupportedError("cuBLAS: the GPU is out of memory");
  if (status != CUBLAS_STATUS_SUCCESS) throw HarnessError("cuBLAS: {}", cublas().describe(status));
}

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw HarnessError("cuSOLVER: status {}", static_cast<int>(status));
}

// A thread keeps to one GPU, so a handle per thread is a handle per GPU.
cublasHandle_t blas() {
  thread_local cublasHandle_t handle = nullptr;
  if (!handle) check(cublas().create(&handle));
  return handle;
}

cusolverDnHandle_t solver() {
  thread_local cusolverDnHandle_t handle = nullptr;
  if (!handle) check(cusolver().create(&handle));
  return handle;
}

}  // namespace

void multiply(Device& device, Form form, const Matrices& a, const Matrices& b, const Matrices& c,
              double alpha, double beta) {
  if (!device.is_cuda()) return eigen::multiply(form, a, b, c, alpha, beta);
  // cuBLAS reads row-major data as its transpose, so it is asked for cᵀ = op(b)ᵀ·op(a)ᵀ.
  check(cublas().gemm(blas(), form == Form::abt ? CUBLAS_OP_T : CUBLAS_OP_N,
                      form == Form::atb ? CUBLAS_OP_T : CUBLAS_OP_N, c.cols, c.rows,
                      form == Form::atb ? a.rows : a.cols, &alpha, b.data, b.row_stride,
                      b.matrix_stride, a.data, a.row_stride, a.matrix_stride, &beta, c.data,
                      c.row_stride, c.matrix_stride, c.count));
}

bool factor_cholesky(Device& device, double* a, Index n) {
  if (!device.is_cuda()) return eigen::factor_cholesky(a, n);
  const int size = static_cast<int>(n);
  int words = 0;
  check(cusolver().potrf_words(solver(), CUBLAS_FILL_MODE_LOWER, size, a, size, &words));
  const OwnedMatrices work(device, 1, 1, words + 1);
  auto* info = reinterpret_cast<int*>(work.view().data + words);
  check(cusolver().potrf(solver(), CUBLAS_FILL_MODE_LOWER, size, a, size, work.view().data, words,
                         info));
  int failed_pivot = 0;
  device.copy(&failed_pivot, info, sizeof failed_pivot);
  return failed_pivot == 0;
}

void factor_qr(Device& device, double* a, Index n) {
  if (!device.is_cuda()) return eigen::factor_qr(a, n);
  const int size = static_cast<int>(n);
  int words = 0;
  check(cusolver().geqrf_words(solver(), size, size, a, size, &words));
  const OwnedMatrices work(device, 1, 1, words + n + 1);
  double* tau = work.view().data + words;
  check(cusolver().geqrf(solver(), size, size, a, size, tau, work.view().data, words,
                         reinterpret_cast<int*>(tau + n)));
}

}  // namespace podium::reference
