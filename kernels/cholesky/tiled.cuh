// Hundreds to thousands of rows, in any batch: one persistent kernel over 64×64 tiles.
//
// A block draws a ticket for a tile, keeps the tile in registers while it subtracts the products of
// the tiles to its left as they appear, solves it, and writes it once. There is no barrier across
// the grid. With few matrices, blocks draw tiles many columns ahead and have little left to do when
// the chain of pivots reaches them. With many, the chains of different matrices hide one another.
//
// A second launch, the redo, ends at once unless the first found some matrix too hard. stamps.cuh
// says how it knows, and what it does then.
#pragma once

#include <algorithm>

#include "../common/device.cuh"
#include "tile_task.cuh"

namespace cholesky::tiled {

template <class Config>
constexpr int kBlocksPerSm = Config::kSplit ? 2 : 3;

template <class Config, Fit kFit>
__global__ __launch_bounds__(kThreads, kBlocksPerSm<Config>) void factor(
    const Matrix<kFit> all, const __grid_constant__ Workspace work,
    const __grid_constant__ Pass pass, const __grid_constant__ Order order) {
  auto& shared = ptx::dynamic_shared<Layout<Config>>();
  if constexpr (common::kHasHopperFeatures) {
    if (pass.launches_to_redo == 1) ptx::let_next_launch_start();
  }
  if (Config::kIterates && warp_index() == 1) shared.masks.fill();
  draw_tickets(*work.marks.control, shared.ticket, order.tickets, 1,
               [&](unsigned ticket, Stamp stamp) {
                 const Task task = order.task(ticket);
                 if (task.matrix < 0 || task.matrix >= work.batch) return __syncthreads();
                 TaskRunner<Config, kFit>(shared, all, work, pass, task, stamp, Remedy{}).run();
               });
}

template <class Policy>
__global__ __launch_bounds__(kThreads, kBlocksPerSm<SplitProducts>) void redo(
    const Matrix<Fit::kRagged> all, const __grid_constant__ Workspace work,
    const __grid_constant__ Pass pass, const __grid_constant__ Order order, const Policy policy) {
  auto& shared = ptx::dynamic_shared<Layout<SplitProducts>>();
  const Marks& marks = work.marks;
  if constexpr (common::kHasHopperFeatures) ptx::wait_for_previous_launch();
  if (!marks.any()) return;

  const unsigned per_round = order.tickets;
  const auto run = [&](unsigned ticket, Stamp first_stamp) {
    const unsigned round = ticket / per_round;
    marks.wait_to_start(round, per_round);
    const Task task = order.task(ticket % per_round);
    const Stamp stamp = first_stamp + round;
    const Remedy remedy = policy.remedy().only_if(round == kLastRound);
    if (marks.has(round, task.matrix, work.batch, stamp))
      TaskRunner<SplitProducts, Fit::kRagged>(shared, all, work, pass, task, stamp, remedy).run();
    __syncthreads();
    if (round == kSplitRound && threadIdx.x == kThreads - 1) marks.count_split_ticket();
  };
  draw_tickets(*marks.control, shared.ticket, kRounds * per_round, kRounds, run);
}

// A warp to a matrix. Only one that had the last round can have failed.
template <class Policy>
__global__ __launch_bounds__(32) void report(const Matrix<Fit::kRagged> all, const Marks marks,
                                             const Policy policy) {
  const auto matrix = static_cast<int>(blockIdx.x);
  const bool had_remedy = marks.had_last_round(matrix, static_cast<int>(gridDim.x));
  const int order = had_remedy ? first_failed_order<32>(all.of_batch(matrix).l, all.n) : 0;
  if (threadIdx.x == 0) policy.write(matrix, order, had_remedy);
}

template <class Config>
unsigned blocks_for(const common::Device& device, const Order& order, int wanted_per_sm) {
  const int most_per_sm =
      std::clamp(device.blocks_that_fit(sizeof(Layout<Config>)), 1, kBlocksPerSm<Config>);
  return std::min<unsigned>(order.tickets,
                            device.multiprocessors * std::min(wanted_per_sm, most_per_sm));
}

template <class Config>
void launch_pass(const common::Device& device, const Args& args, const Workspace& work,
                 const Pass& pass, int blocks_per_sm) {
  const Order order(pass, work.batch, work.tiles);
  const common::Launch launch{.grid = blocks_for<Config>(device, order, blocks_per_sm),
                              .threads = kThreads,
                              .shared_bytes = sizeof(Layout<Config>),
                              .stream = args.stream};
  with_best_fit(args, args.n % kTile == 0, [&]<Fit kFit>(Matrix<kFit> first) {
    launch(factor<Config, kFit>, first, work, pass, order);
  });
}

template <class Policy>
void launch_redo(const common::Device& device, const Args& args, const Workspace& work,
                 Policy policy) {
  const Pass pass{.end = work.tiles, .group = work.batch};
  const Order order(pass, work.batch, work.tiles);
  // Waiting on the device hides most of the cost of a launch. Before Hopper, the stream waits.
  const common::Launch launch{
      .grid = blocks_for<SplitProducts>(device, order, kBlocksPerSm<SplitProducts>),
      .threads = kThreads,
      .shared_bytes = sizeof(Layout<SplitProducts>),
      .stream = args.stream,
      .starts_early = common::kHasHopperFeatures};
  launch(redo<Policy>, first_matrix<Fit::kRagged>(args), work, pass, order, policy);
  if constexpr (Policy::kReports) {
    if (policy.info == nullptr && policy.shifted == nullptr) return;
    common::Launch{.grid = static_cast<unsigned>(work.batch), .threads = 32, .stream = args.stream}(
        report<Policy>, first_matrix<Fit::kRagged>(args), work.marks, policy);
  }
}

inline common::WorkspaceSize workspace_size(const Shape& shape) {
  common::Carver carver(nullptr);
  const Workspace work(shape, carver);
  return {carver.used(), work.stamped_bytes()};
}

// A neighbour slows the block that holds the chain of pivots, so an SM takes more blocks only as
// the products to be done in each step of the chain call for them.
inline int useful_blocks_per_sm(int multiprocessors, const Workspace& work, const Pass& pass) {
  constexpr std::int64_t kTilesPerBlock = 22;
  constexpr int kMost = kBlocksPerSm<PlainProducts>;
  if (work.batch > multiprocessors / 4) return kMost;
  const std::int64_t tiles =
      std::int64_t{work.batch} * (work.tiles - pass.first) * (work.tiles - pass.first);
  return static_cast<int>(
      std::min<std::int64_t>(kMost, common::ceil_div(tiles, kTilesPerBlock * multiprocessors)));
}

inline bool has_few_rows(const Workspace& work, int first) {
  return std::int64_t{work.batch} * (work.tiles - first) <= kFewRows;
}

// Staggered groups do best with about two tasks to an SM in each round, and only when most rounds
// are full.
inline int useful_group(int multiprocessors, const Workspace& work, const Pass& pass) {
  const int group =
      std::max(1, static_cast<int>(2 * multiprocessors / pass.tasks_per_matrix(work.tiles)));
  return work.batch / group >= work.tiles ? group : work.batch;
}

template <class Config, class Policy>
void launch(const common::Device& device, const Args& args, Policy policy) {
  common::Carver carver(args.workspace);
  const Workspace work(args, carver);
  Pass pass{.end = work.tiles,
            .launches_to_redo = 1,
            .has_few_rows = has_few_rows(work, 0),
            .tolerance = newton::tolerance_for(args.n)};
  pass.group = useful_group(device.multiprocessors, work, pass);
  launch_pass<Config>(device, args, work, pass,
                      useful_blocks_per_sm(device.multiprocessors, work, pass));
  launch_redo(device, args, work, policy);
}

}  // namespace cholesky::tiled
