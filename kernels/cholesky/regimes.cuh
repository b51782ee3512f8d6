// Picks a regime by shape. Products says how the tiled kernel multiplies on its first try.
#pragma once

#include "in_registers.cuh"
#include "on_chip.cuh"
#include "panels.cuh"
#include "tiled.cuh"

namespace cholesky {

struct UpTo32 {
  static constexpr int kSize = 32, kLanes = 8, kWarps = 2, kBlocksPerSm = 4;
};
struct UpTo64 {
  static constexpr int kSize = 64, kLanes = 32, kWarps = 2, kBlocksPerSm = 4;
};
struct UpTo128 {
  static constexpr int kWarps = 8, kBlocksPerSm = 2;
};

constexpr std::int64_t kLargestTiled = 6144;
constexpr int kPanelTiles = 16;

inline std::size_t prepare_regime(const Shape& shape) {
  if (shape.n <= 128) return 0;
  if (shape.n <= kLargestTiled) return tiled::workspace_bytes(shape);
  return panels::prepare(shape, kPanelTiles);
}

template <class Products>
void launch_regime(const Args& args) {
  if (args.n <= 32) return in_registers::launch<UpTo32>(args);
  if (args.n <= 64) return in_registers::launch<UpTo64>(args);
  if (args.n <= 128) return on_chip::launch<UpTo128>(args);
  if (args.n <= kLargestTiled) return tiled::launch<Products>(args, 1024, 4);
  panels::launch<Products>(args, kPanelTiles, 4);
}

}  // namespace cholesky
