// Many thousands of rows, where nearly all of the time is matrix products. The factor is made a
// panel of columns at a time: cuBLAS multiplies the fp16 copy of everything to the left, and the
// tiled kernel subtracts that from a and factors the panel down to the last row.
#pragma once

#include <cublas_v2.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "tiled.cuh"

namespace cholesky::panels {

using tiled::kTile;

constexpr std::int64_t kBlasWorkspaceBytes = 32 << 20;
// Tensor cores truncate as they add. Sums no deeper than this keep that bias within fp32 accuracy.
constexpr int kAccurateDepth = 1024;

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

using Blas = std::shared_ptr<cublasContext>;

inline Blas open_blas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return {handle, cublasDestroy};
}

struct Workspace {
  Workspace(const Shape& shape, int panel_tiles, common::Carver& carver)
      : tiled(shape, carver),
        sums(carver.take<float>(shape.batch * tiled.size() * panel_tiles * kTile)),
        for_blas(carver.take<char>(kBlasWorkspaceBytes)) {}

  tiled::Workspace tiled;
  float* sums;
  char* for_blas;
};

// Fills the sums of one panel, from its first row down.
template <bool kSplit>
void multiply(cublasHandle_t blas, const Workspace& work, const tiled::Pass& pass) {
  const int size = static_cast<int>(work.tiled.size());
  const int top = pass.first * kTile;
  const int width = (pass.end - pass.first) * kTile;
  const std::int64_t stride = std::int64_t{size} * size;
  float kept = 0;
  const auto add = [&](const __half* rows, const __half* cols, int left, int depth) {
    const float one = 1;
    const std::int64_t corner = std::int64_t{top} * size + left;
    check(cublasGemmStridedBatchedEx(
        blas, CUBLAS_OP_T, CUBLAS_OP_N, width, size - top, depth, &one, cols + corner, CUDA_R_16F,
        size, stride, rows + corner, CUDA_R_16F, size, stride, &kept,
        work.sums + std::int64_t{top} * width, CUDA_R_32F, width, std::int64_t{size} * width,
        work.tiled.batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    kept = 1;
  };
  const __half* high = work.tiled.high;
  if (!kSplit) return add(high, high, 0, top);
  add(high, work.tiled.low, 0, top);
  add(work.tiled.low, high, 0, top);
  for (int left = 0; left < top; left += kAccurateDepth)
    add(high, high, left, std::min(kAccurateDepth, top - left));
}

inline common::WorkspaceSize workspace_size(const Shape& shape, int panel_tiles) {
  common::Carver carver(nullptr);
  const Workspace work(shape, panel_tiles, carver);
  return {carver.used(), work.tiled.stamped_bytes()};
}

template <class Config, class Policy>
void launch(const common::Device& device, cublasHandle_t blas, const Args& args, int panel_tiles,
            Policy policy) {
  common::Carver carver(args.workspace);
  const Workspace work(args, panel_tiles, carver);
  check(cublasSetStream(blas, args.stream));
  check(cublasSetWorkspace(blas, work.for_blas, kBlasWorkspaceBytes));
  const int tiles = work.tiled.tiles;
  for (int first = 0; first < tiles; first += panel_tiles) {
    const tiled::Pass pass{
        .first = first,
        .end = std::min(first + panel_tiles, tiles),
        .group = work.tiled.batch,
        .launches_to_redo = static_cast<int>(common::ceil_div(tiles - first, panel_tiles)),
        .has_few_rows = tiled::has_few_rows(work.tiled, first),
        .tolerance = newton::tolerance_for(args.n),
        .sums = first > 0 ? work.sums : nullptr};
    if (first > 0) multiply<Config::kSplit>(blas, work, pass);
    tiled::launch_pass<Config>(
        device, args, work.tiled, pass,
        tiled::useful_blocks_per_sm(device.multiprocessors, work.tiled, pass));
  }
  tiled::launch_redo(device, args, work.tiled, policy);
}

}  // namespace cholesky::panels
