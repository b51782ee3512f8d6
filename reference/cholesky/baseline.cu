//!POPCORN leaderboard cholesky
// cuSOLVER's batched potrf or a potrf per matrix, whichever is quicker for the shape. Both are
// much quicker on the column-major lower triangle, so the result is transposed afterwards.
#include <podium/cholesky.h>

#include "../vendor/fastest.cuh"
#include "../vendor/lanes.cuh"
#include "../vendor/tiles.cuh"

using namespace vendor;

namespace {

constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;
constexpr Index kLargestLoopedBatch = 1024;

Lanes lanes;
PointerArray matrices;
DeviceArray<int> infos;
bool batched = false;

__global__ void move_upper_to_lower(float* l, Index n) {
  __shared__ TileBuffer buffer;
  const Tile tile(n);
  if (tile.top > tile.left) return;
  tile.for_each([&](int i, int j, Index at) {
    buffer[i][j] = l[at];
    l[at] = 0;
  });
  __syncthreads();
  tile.mirrored().for_each([&](int i, int j, Index at) {
    if (tile.top < tile.left || i >= j) l[at] = buffer[j][i];
  });
}

__global__ void strengthen_diagonals(float* a, Index rows, Index n) {
  for (Index row = first_index(); row < rows; row += index_step())
    a[row * n + row % n] = static_cast<float>(n);
}

void factor(float* l, Index batch, int n, cudaStream_t stream) {
  const Index size = Index{n} * n;
  if (batched) {
    return check(cusolverDnSpotrfBatched(lanes.solver_on(stream), kLower, n,
                                         matrices.to(l, batch, size), n, infos.get(),
                                         static_cast<int>(batch)));
  }
  lanes.for_each(batch, stream, [&](Lane& lane, Index i) {
    check(cusolverDnSpotrf(lane.solver, kLower, n, l + i * size, n, lane.work.get(),
                           lane.work_floats, infos.get() + i));
  });
}

}  // namespace

std::size_t prepare(const podium::cholesky::Shape& shape) {
  const int n = static_cast<int>(shape.n);
  infos = allocate<int>(shape.batch);
  lanes.prepare(shape.batch, [&](cusolverDnHandle_t solver) {
    int floats = 0;
    check(cusolverDnSpotrf_bufferSize(solver, kLower, n, nullptr, n, &floats));
    return floats;
  });
  batched = shape.batch > kLargestLoopedBatch;
  if (shape.batch == 1 || batched) return 0;
  const auto trial = stand_in<float>(shape.batch * n * n);
  batched = 1 == fastest(2, [&](int candidate) {
              batched = candidate == 1;
              strengthen_diagonals<<<blocks_for(shape.batch * n), kThreads>>>(trial.get(),
                                                                              shape.batch * n, n);
              factor(trial.get(), shape.batch, n, nullptr);
            });
  return 0;
}

void custom_kernel(const podium::cholesky::Args& args) {
  check(cudaMemcpyAsync(args.l, args.a, args.batch * args.n * args.n * sizeof(float),
                        cudaMemcpyDeviceToDevice, args.stream));
  factor(args.l, args.batch, static_cast<int>(args.n), args.stream);
  move_upper_to_lower<<<Tile::count(args.batch, args.n), kThreads, 0, args.stream>>>(args.l,
                                                                                     args.n);
}
