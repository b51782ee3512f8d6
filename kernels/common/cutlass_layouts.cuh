// Where CUTLASS is told to find each element of the problems' tensors. This needs no GPU and no
// nvcc, so tests/unit/cutlass_layouts_test.cpp can hold it to the problems' own definitions.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>

// clang-format off: these lean on what the first one includes
#include <cute/tensor.hpp>
#include <cute/arch/mma_sm100_desc.hpp>
#include <cutlass/detail/blockwise_scale_layout.hpp>
#include <cutlass/detail/sm100_blockscaled_layout.hpp>
// clang-format on

namespace collective {

// For each of l batches, c[m,n] = a[m,k] · b[n,k]ᵀ.
struct Sizes {
  std::int64_t m, n, k, l;

  // CUTLASS counts rows and scales in 32 bits, and lays batches along the grid's third axis.
  [[nodiscard]] cute::Shape<int, int, int, int> shape() const {
    constexpr std::int64_t kMost = std::numeric_limits<int>::max();
    if (k > kMost || l > 65535 || std::max(m, n) * (k / 16) * l > kMost)
      throw std::length_error("CUTLASS takes at most 65535 batches, and operands of 2^35 values");
    return {static_cast<int>(m), static_cast<int>(n), static_cast<int>(k), static_cast<int>(l)};
  }
};

// Steps to the next row, column and batch.
inline cute::Stride<std::int64_t, cute::_1, std::int64_t> row_major(std::int64_t rows,
                                                                    std::int64_t cols) {
  return {cols, {}, rows * cols};
}

// NVFP4's scales, in tiles of 128 rows by 4 scales.
using TiledScales = cutlass::detail::Sm1xxBlockScaledConfig<16>;

inline auto tiled_scales_of_a(const Sizes& s) {
  return TiledScales::tile_atom_to_shape_SFA(s.shape());
}
inline auto tiled_scales_of_b(const Sizes& s) {
  return TiledScales::tile_atom_to_shape_SFB(s.shape());
}

// FP8's scales: one per 1×128 of a with m contiguous, and one per 128×128 of b with k contiguous.
using GroupScales = cutlass::detail::Sm100BlockwiseScaleConfig<1, 128, 128, cute::UMMA::Major::MN,
                                                               cute::UMMA::Major::K>;

// The scales of a are copied 16 bytes at a time, so a run of them must be this long.
inline std::int64_t padded_rows(std::int64_t m) { return (m + 3) / 4 * 4; }

inline auto group_scales_of_a(Sizes s) {
  s.m = padded_rows(s.m);
  return GroupScales::tile_atom_to_shape_SFA(s.shape());
}
inline auto group_scales_of_b(const Sizes& s) {
  return GroupScales::tile_atom_to_shape_SFB(s.shape());
}

}  // namespace collective
