//!POPCORN leaderboard qr
// cuBLAS's batched geqrf or cuSOLVER's geqrf per matrix, whichever is quicker for the shape, on a
// column-major copy.
#include <cublas_v2.h>
#include <podium/qr.h>

#include "../vendor/fastest.cuh"
#include "../vendor/lanes.cuh"
#include "../vendor/tiles.cuh"

using namespace vendor;

namespace {

// The batched routine is meant for small matrices, and takes seconds to lose on large ones.
constexpr Index kLargestBatchedN = 256;
// And a loop takes seconds to lose on many.
constexpr Index kLargestLoopedBatch = 2048;

cublasHandle_t blas = nullptr;
Lanes lanes;
PointerArray matrices;
PointerArray taus;
DeviceArray<int> infos;
bool batched = false;

__global__ void transpose(const float* from, float* to, Index n) {
  __shared__ TileBuffer buffer;
  const Tile tile(n);
  tile.for_each([&](int i, int j, Index at) { buffer[i][j] = from[at]; });
  __syncthreads();
  tile.mirrored().for_each([&](int i, int j, Index at) { to[at] = buffer[j][i]; });
}

void factor(float* a, float* tau, Index batch, int n, cudaStream_t stream) {
  const Index size = Index{n} * n;
  if (batched) {
    int bad_argument = 0;
    check(cublasSetStream(blas, stream));
    check(cublasSgeqrfBatched(blas, n, n, matrices.to(a, batch, size), n, taus.to(tau, batch, n),
                              &bad_argument, static_cast<int>(batch)));
    return check(bad_argument);
  }
  lanes.for_each(batch, stream, [&](Lane& lane, Index i) {
    check(cusolverDnSgeqrf(lane.solver, n, n, a + i * size, n, tau + i * n, lane.work.get(),
                           lane.work_floats, infos.get() + i));
  });
}

}  // namespace

std::size_t prepare(const podium::qr::Shape& shape) {
  const int n = static_cast<int>(shape.n);
  const std::size_t elements = shape.batch * n * n;
  if (!blas) check(cublasCreate(&blas));
  infos = allocate<int>(shape.batch);
  lanes.prepare(shape.batch, [&](cusolverDnHandle_t solver) {
    int floats = 0;
    check(cusolverDnSgeqrf_bufferSize(solver, n, n, nullptr, n, &floats));
    return floats;
  });
  batched = n <= kLargestBatchedN;
  if (batched && shape.batch <= kLargestLoopedBatch) {
    const auto trial = stand_in<float>(elements);
    const auto tau = allocate<float>(shape.batch * n);
    batched = 1 == fastest(2, [&](int candidate) {
                batched = candidate == 1;
                factor(trial.get(), tau.get(), shape.batch, n, nullptr);
              });
  }
  return elements * sizeof(float);
}

void custom_kernel(const podium::qr::Args& args) {
  auto* columns = static_cast<float*>(args.workspace);
  const unsigned tiles = Tile::count(args.batch, args.n);
  transpose<<<tiles, kThreads, 0, args.stream>>>(args.a, columns, args.n);
  factor(columns, args.tau, args.batch, static_cast<int>(args.n), args.stream);
  transpose<<<tiles, kThreads, 0, args.stream>>>(columns, args.h, args.n);
}
