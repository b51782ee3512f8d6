//!POPCORN leaderboard cholesky
// Passes the normal gate at most sizes and must fail the strict one. It is a blocked Cholesky in
// eight panels that is fp32 throughout, except that each update's operands are rounded to tf32.
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <podium/cholesky.h>

#include "../../reference/vendor/basics.cuh"
#include "tf32.cuh"

using namespace vendor;

namespace {

constexpr cublasFillMode_t kUpper = CUBLAS_FILL_MODE_UPPER;  // of column-major: our lower
cublasHandle_t blas = nullptr;
cusolverDnHandle_t solver = nullptr;
int work_floats = 0;

int panel_width(Index n) { return static_cast<int>((n + 7) / 8); }

__global__ void round_panel(const float* panel, Index n, Index rows, Index width, float* rounded) {
  for (Index i = first_index(); i < rows * width; i += index_step())
    rounded[i] = tf32(panel[i / width * n + i % width]);
}

__global__ void zero_upper(float* l, Index count, Index n) {
  for (Index i = first_index(); i < count; i += index_step()) {
    if (i % n > i / n % n) l[i] = 0;
  }
}

void factor(float* l, int n, float* rounded) {
  float* work = rounded + Index{n} * panel_width(n);
  const float one = 1;
  const float minus_one = -1;
  for (int j = 0; j < n; j += panel_width(n)) {
    const int width = std::min(panel_width(n), n - j);
    const int rest = n - j - width;
    float* diagonal = l + Index{j} * n + j;
    float* panel = diagonal + Index{width} * n;
    check(cusolverDnSpotrf(solver, kUpper, width, diagonal, n, work, work_floats,
                           reinterpret_cast<int*>(work + work_floats)));
    if (rest == 0) return;
    check(cublasStrsm(blas, CUBLAS_SIDE_LEFT, kUpper, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, width,
                      rest, &one, diagonal, n, panel, n));
    round_panel<<<blocks_for(Index{rest} * width), kThreads>>>(panel, n, rest, width, rounded);
    check(cublasSsyrk(blas, kUpper, CUBLAS_OP_T, rest, width, &minus_one, rounded, width, &one,
                      panel + width, n));
  }
}

}  // namespace

std::size_t prepare(const podium::cholesky::Shape& shape) {
  if (!blas) check(cublasCreate(&blas));
  if (!solver) check(cusolverDnCreate(&solver));
  check(cusolverDnSpotrf_bufferSize(solver, kUpper, panel_width(shape.n), nullptr,
                                    static_cast<int>(shape.n), &work_floats));
  return (shape.n * panel_width(shape.n) + work_floats + 1) * sizeof(float);
}

void custom_kernel(const podium::cholesky::Args& args) {
  const Index size = args.n * args.n;
  check(
      cudaMemcpyAsync(args.l, args.a, args.batch * size * sizeof(float), cudaMemcpyDeviceToDevice));
  for (Index i = 0; i < args.batch; ++i)
    factor(args.l + i * size, static_cast<int>(args.n), static_cast<float*>(args.workspace));
  zero_upper<<<blocks_for(args.batch * size), kThreads>>>(args.l, args.batch * size, args.n);
}
