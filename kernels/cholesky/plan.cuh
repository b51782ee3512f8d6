// Picks a regime by shape, and holds what the calls for that shape need.
#pragma once

#include <functional>

#include "in_registers.cuh"
#include "in_shared.cuh"
#include "on_chip.cuh"
#include "panels.cuh"
#include "tiled.cuh"

namespace cholesky {

struct UpTo32 {
  static constexpr int kSize = 32, kLanes = 16, kWarps = 4, kBlocksPerSm = 4;
};
struct UpTo48 {
  static constexpr int kWarps = 3, kBlocksPerSm = 9, kRaggedBlocksPerSm = 9;
};
struct UpTo64 {
  static constexpr int kWarps = 4, kBlocksPerSm = 8, kRaggedBlocksPerSm = 6;
};
struct UpTo96 {
  static constexpr int kWarps = 6, kBlocksPerSm = 3, kRaggedBlocksPerSm = 3;
};
struct UpTo128 {
  static constexpr int kWarps = 8, kBlocksPerSm = 2, kRaggedBlocksPerSm = 2;
};

// Rounding to fp16 can leave a residual of 2⁻¹¹·‖a‖, which the gate allows only on larger matrices.
constexpr std::int64_t kSmallestPlain = 256;
constexpr std::int64_t kLargestTiled = 6144;

// While the chain of pivots bounds a panel, a wider one does more of its products for free.
constexpr int panel_tiles(std::int64_t n) { return n <= 12288 ? 32 : 16; }

// For the device that is current when it is made. Calls that share a workspace must not overlap.
class Plan {
 public:
  explicit Plan(const Shape& shape, const std::function<panels::Blas()>& blas = panels::open_blas)
      : shape_(shape), blas_(shape.n > kLargestTiled ? blas() : nullptr) {}

  [[nodiscard]] common::WorkspaceSize workspace() const {
    if (shape_.n <= 128 || is_in_shared()) return {};
    if (shape_.n <= kLargestTiled) return tiled::workspace_size(shape_);
    return panels::workspace_size(shape_, panel_tiles(shape_.n));
  }

  // Products says how the tiled kernel multiplies on its first try. For Policy, see
  // last_resort.cuh.
  template <class Products, class Policy>
  void run(const float* a, float* l, void* workspace, cudaStream_t stream, Policy policy) const {
    const Args args{shape_, a, l, workspace, stream};
    if (args.n <= 32) return in_registers::launch<UpTo32>(args, policy);
    if (args.n <= 48) return on_chip::launch<UpTo48>(args, policy);
    if (args.n <= 64) return on_chip::launch<UpTo64>(args, policy);
    if (args.n <= 96) return on_chip::launch<UpTo96>(args, policy);
    if (args.n <= 128) return on_chip::launch<UpTo128>(args, policy);
    if (args.n < kSmallestPlain) return run_whole<SplitProducts>(args, policy);
    if (args.n <= kLargestTiled) return run_whole<Products>(args, policy);
    panels::launch<Products>(device_, blas_.get(), args, panel_tiles(args.n), policy);
  }

 private:
  [[nodiscard]] bool is_in_shared() const {
    return shape_.n <= in_shared::kLargest && in_shared::fits(device_);
  }

  template <class Products, class Policy>
  void run_whole(const Args& args, Policy policy) const {
    if (is_in_shared()) return in_shared::launch<Products>(device_, args, policy);
    tiled::launch<Products>(device_, args, policy);
  }

  Shape shape_;
  common::Device device_;
  panels::Blas blas_;
};

}  // namespace cholesky
