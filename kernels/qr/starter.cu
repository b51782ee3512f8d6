//!POPCORN leaderboard qr
// Householder QR, one column at a time: reflect the column onto its top element, keep the
// reflector below the diagonal, and apply it to the columns on the right.
#include <podium/qr.h>

using podium::qr::Args;

// A warp per matrix.
__global__ void make_reflector(Args args, std::int64_t j) {
  const std::int64_t n = args.n;
  float* column = args.h + blockIdx.x * n * n + j;
  const double top = column[j * n];
  double below = 0;  // squares of small numbers would vanish in fp32
  for (std::int64_t i = j + 1 + threadIdx.x; i < n; i += 32)
    below += double{column[i * n]} * column[i * n];
  for (int lanes = 16; lanes > 0; lanes /= 2) below += __shfl_xor_sync(~0U, below, lanes);
  const double beta = -copysign(sqrt(top * top + below), top);
  if (threadIdx.x == 0)
    args.tau[blockIdx.x * n + j] = below == 0 ? 0 : static_cast<float>((beta - top) / beta);
  if (below == 0) return;
  for (std::int64_t i = j + threadIdx.x; i < n; i += 32)
    column[i * n] = static_cast<float>(i == j ? beta : column[i * n] / (top - beta));
}

// A block per 32 columns: threadIdx.x picks the column, and threadIdx.y shares out the rows.
__global__ void apply_reflector(Args args, std::int64_t j) {
  __shared__ float parts[32][32];
  const std::int64_t n = args.n;
  float* h = args.h + blockIdx.x * n * n;
  const std::int64_t c = j + 1 + std::int64_t{blockIdx.y} * 32 + threadIdx.x;
  const auto v = [&](std::int64_t i) { return i == j ? 1 : h[i * n + j]; };
  float dot = 0;
  for (std::int64_t i = j + threadIdx.y; i < n && c < n; i += 32) dot += v(i) * h[i * n + c];
  parts[threadIdx.y][threadIdx.x] = dot;
  __syncthreads();
  float weight = 0;
  for (const auto& part : parts) weight += part[threadIdx.x];
  weight *= args.tau[blockIdx.x * n + j];
  for (std::int64_t i = j + threadIdx.y; i < n && c < n; i += 32) h[i * n + c] -= weight * v(i);
}

void custom_kernel(const Args& args) {
  cudaMemcpyAsync(args.h, args.a, args.batch * args.n * args.n * sizeof(float),
                  cudaMemcpyDeviceToDevice, args.stream);
  for (std::int64_t j = 0; j < args.n; ++j) {
    const std::int64_t right = args.n - j - 1;
    make_reflector<<<args.batch, 32, 0, args.stream>>>(args, j);
    if (right > 0)
      apply_reflector<<<dim3(args.batch, (right + 31) / 32), dim3(32, 32), 0, args.stream>>>(args,
                                                                                             j);
  }
}
