// Picks a regime by shape. Products says how the tiled kernel multiplies on its first try.
#pragma once

#include "in_registers.cuh"
#include "on_chip.cuh"
#include "panels.cuh"
#include "tiled.cuh"

namespace cholesky {

struct UpTo32 {
  static constexpr int kSize = 32, kLanes = 16, kWarps = 4, kBlocksPerSm = 4;
};
struct UpTo64 {
  static constexpr int kWarps = 4, kBlocksPerSm = 8;
};
struct UpTo128 {
  static constexpr int kWarps = 8, kBlocksPerSm = 2;
};

// Rounding to fp16 can leave a residual of 2⁻¹¹·‖a‖, which the gate allows only on larger matrices.
constexpr std::int64_t kSmallestPlain = 256;
constexpr std::int64_t kLargestTiled = 6144;

// While the chain of pivots bounds a panel, a wider one does more of its products for free.
constexpr int panel_tiles(std::int64_t n) { return n <= 12288 ? 32 : 16; }

inline std::size_t prepare_regime(const Shape& shape) {
  if (shape.n <= 128) return 0;
  if (shape.n <= kLargestTiled) return tiled::workspace_bytes(shape);
  return panels::prepare(shape, panel_tiles(shape.n));
}

template <class Products>
void launch_regime(const Args& args) {
  if (args.n <= 32) return in_registers::launch<UpTo32>(args);
  if (args.n <= 64) return on_chip::launch<UpTo64>(args);
  if (args.n <= 128) return on_chip::launch<UpTo128>(args);
  if (args.n < kSmallestPlain) return tiled::launch<tiled::SplitProducts>(args);
  if (args.n <= kLargestTiled) return tiled::launch<Products>(args);
  panels::launch<Products>(args, panel_tiles(args.n));
}

}  // namespace cholesky
