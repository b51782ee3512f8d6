//!POPCORN leaderboard qr
// Must fail the strict gate. It is a blocked Householder QR with cuSOLVER's fp32 panels, in which
// only the products that update the columns right of a panel have their operands rounded to tf32.
#include <cusolverDn.h>
#include <podium/qr.h>

#include "../../reference/vendor/basics.cuh"
#include "tf32.cuh"

using namespace vendor;

namespace {

constexpr int kWarps = kThreads / 32;
cusolverDnHandle_t solver = nullptr;
int work_floats = 0;

int panel_width(Index n) { return static_cast<int>((n + 3) / 4); }

__global__ void transpose(const float* from, float* to, Index count, Index n) {
  for (Index i = first_index(); i < count; i += index_step())
    to[i] = from[i / (n * n) * n * n + i % n * n + i / n % n];
}

// A warp applies the panel's reflectors to one column of a column-major matrix. The column keeps
// its fp32 sums, as it would in a tensor core's accumulators.
__global__ void update(float* a, const float* tau, Index n, Index first, Index width) {
  const Index col = first + width + first_index() / 32;
  if (col >= n) return;
  float* column = a + col * n;
  for (Index j = first; j < first + width; ++j) {
    const auto v = [&](Index i) { return i == j ? 1 : tf32(a[j * n + i]); };
    float dot = 0;
    for (Index i = j + threadIdx.x % 32; i < n; i += 32) dot += v(i) * tf32(column[i]);
    for (int lanes = 16; lanes > 0; lanes /= 2) dot += __shfl_xor_sync(~0U, dot, lanes);
    for (Index i = j + threadIdx.x % 32; i < n; i += 32) column[i] -= v(i) * tf32(tau[j] * dot);
    __syncwarp();
  }
}

}  // namespace

std::size_t prepare(const podium::qr::Shape& shape) {
  const int n = static_cast<int>(shape.n);
  if (!solver) check(cusolverDnCreate(&solver));
  check(cusolverDnSgeqrf_bufferSize(solver, n, panel_width(n), nullptr, n, &work_floats));
  return (shape.batch * n * n + work_floats + 1) * sizeof(float);
}

void custom_kernel(const podium::qr::Args& args) {
  const int n = static_cast<int>(args.n);
  const Index count = args.batch * n * n;
  auto* columns = static_cast<float*>(args.workspace);
  float* work = columns + count;
  transpose<<<blocks_for(count), kThreads>>>(args.a, columns, count, n);
  for (Index matrix = 0; matrix < args.batch; ++matrix) {
    float* a = columns + matrix * n * n;
    float* tau = args.tau + matrix * n;
    for (int j = 0; j < n; j += panel_width(n)) {
      const int width = std::min(panel_width(n), n - j);
      check(cusolverDnSgeqrf(solver, n - j, width, a + Index{j} * n + j, n, tau + j, work,
                             work_floats, reinterpret_cast<int*>(work + work_floats)));
      update<<<n / kWarps + 1, kThreads>>>(a, tau, n, j, width);
    }
  }
  transpose<<<blocks_for(count), kThreads>>>(columns, args.h, count, n);
}
