#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/names.h"

namespace podium {

// e2m1x2 is one byte that holds two 4-bit floats.
enum class DType : std::uint8_t { f32, f16, bf16, e4m3, e2m1x2 };

constexpr auto names_of(DType) { return std::array{"f32", "f16", "bf16", "e4m3", "e2m1x2"}; }

constexpr std::size_t size_of(DType dtype) {
  if (dtype == DType::f32) return 4;
  return dtype == DType::f16 || dtype == DType::bf16 ? 2 : 1;
}

using Extents = std::vector<std::int64_t>;
constexpr std::size_t kMaxRank = 8;

// One row-major, contiguous tensor of a case, and its place in the case's block of memory.
struct Tensor {
  std::string name;
  DType dtype = DType::f32;
  Extents shape;
  bool is_output = false;
  std::size_t offset = 0;

  [[nodiscard]] std::size_t elements() const;
  [[nodiscard]] std::size_t bytes() const { return elements() * size_of(dtype); }
  // The element at a flat index, as "c[3, 17]".
  [[nodiscard]] std::string element_name(std::size_t index) const;

  bool operator==(const Tensor&) const = default;
};

}  // namespace podium
