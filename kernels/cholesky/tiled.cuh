// Hundreds to thousands of rows, in any batch: one persistent kernel over 64×64 tiles.
//
// A block draws a ticket for a tile, keeps the tile in registers while it subtracts the products of
// the tiles to its left as they appear, solves it, and writes it once. There is no barrier across
// the grid. With few matrices, blocks draw tiles many columns ahead and have little left to do when
// the chain of pivots reaches them. With many, the chains of different matrices hide one another.
//
// A second launch factors again, with split products and a shift, each matrix that the first found
// too hard. It ends at once when there is none.
#pragma once

#include <algorithm>

#include "tile_task.cuh"

namespace cholesky::tiled {

struct PlainProducts {
  static constexpr bool kSplit = false;
  static constexpr int kStages = 3, kBlocksPerSm = 3;
};
struct SplitProducts {
  static constexpr bool kSplit = true;
  static constexpr int kStages = 3, kBlocksPerSm = 2;
};

template <class Config, bool kRagged>
__global__ __launch_bounds__(kThreads, Config::kBlocksPerSm) void factor(
    const Matrix<kRagged> all, const __grid_constant__ Workspace work,
    const __grid_constant__ Pass pass) {
  extern __shared__ __align__(128) char tiled_shared[];
  auto& shared = *reinterpret_cast<Layout<Config>*>(tiled_shared);
  const auto stamp_of = [](unsigned long long tickets) { return Stamp(tickets >> 32) + 1; };

  const bool redo = Config::kSplit && pass.launches_to_redo == 0;
  if (redo) {
    ptx::wait_for_previous_launch();
    if (__ldcg(&work.control->any_failed) != stamp_of(__ldcg(&work.control->tickets))) return;
  } else if (pass.launches_to_redo == 1) {
    ptx::let_next_launch_start();
  }

  const unsigned tasks = work.batch * pass.tasks_per_matrix(work.tiles);
  while (true) {
    // Not thread 0, which may still be releasing the last tile.
    if (threadIdx.x == kThreads - 1) shared.ticket = atomicAdd(&work.control->tickets, 1);
    __syncthreads();
    const Stamp stamp = stamp_of(shared.ticket);
    const auto ticket = static_cast<unsigned>(shared.ticket);
    if (ticket >= tasks) {
      // Each block draws one ticket too many. The last to do so sets up the next launch.
      if (ticket == tasks + gridDim.x - 1 && threadIdx.x == 0)
        work.control->tickets = std::uint64_t{stamp} << 32;
      return;
    }
    const Task task = pass.task(ticket, work.batch, work.tiles);
    if (redo && __ldcg(&work.failed[task.matrix]) != stamp) {
      __syncthreads();  // all have read this ticket before the next is drawn
      continue;
    }
    TaskRunner<Config, kRagged>(shared, all, work, pass, task, stamp).run();
  }
}

template <class Config, bool kRagged>
void launch_kernel(const Args& args, const Workspace& work, const Pass& pass, int blocks_per_sm) {
  static const int sms = common::multiprocessors();
  constexpr std::size_t kSharedBytes = sizeof(Layout<Config>);
  const auto kernel = factor<Config, kRagged>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes);
  const unsigned blocks = std::min<unsigned>(work.batch * pass.tasks_per_matrix(work.tiles),
                                             sms * std::min(blocks_per_sm, Config::kBlocksPerSm));
  // The redo starts early and waits on the device, which hides most of the cost of its launch.
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = pass.launches_to_redo == 0 ? 1 : 0;
  const cudaLaunchConfig_t config{blocks, kThreads, kSharedBytes, args.stream, &early, 1};
  cudaLaunchKernelEx(&config, kernel, first_matrix<kRagged>(args), work, pass);
}

template <class Config>
void launch_pass(const Args& args, const Workspace& work, const Pass& pass, int blocks_per_sm) {
  if (args.n % kTile == 0) return launch_kernel<Config, false>(args, work, pass, blocks_per_sm);
  launch_kernel<Config, true>(args, work, pass, blocks_per_sm);
}

inline void launch_redo(const Args& args, const Workspace& work) {
  launch_pass<SplitProducts>(args, work, {.end = work.tiles, .group = work.batch},
                             SplitProducts::kBlocksPerSm);
}

inline std::size_t workspace_bytes(const Shape& shape) {
  Carver carver(nullptr);
  const Workspace work(shape, carver);
  return carver.used();
}

template <class Config>
void launch(const Args& args, int group, int blocks_per_sm) {
  Carver carver(args.workspace);
  const Workspace work(args, carver);
  launch_pass<Config>(
      args, work, {.end = work.tiles, .group = std::min(group, work.batch), .launches_to_redo = 1},
      blocks_per_sm);
  launch_redo(args, work);
}

}  // namespace cholesky::tiled
