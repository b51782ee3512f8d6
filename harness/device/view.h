// A tensor's elements wherever they lie, and copying them into row-major order.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/tensor.h"
#include "device/device.h"

namespace podium {

// Strides are in elements, in the order of the stored axes. podium_worker/bridge.py has its twin.
struct View {
  const void* data = nullptr;
  std::array<std::int64_t, kMaxRank> strides{};
  DType dtype = DType::f32;
};

bool is_row_major(const View& view, const Extents& shape);
// Whether it is row-major under some order of its axes.
bool is_dense(const View& view, const Extents& shape);
// From its first element to its last, with any gaps. Nothing where a stride is negative, or the
// count overflows.
std::optional<std::size_t> bytes_spanned(const View& view, const Extents& shape);

constexpr std::string_view kGatherKernel = "podium_copy_out";
// On a GPU it is one launch on the default stream: of so many `blocks`, if given.
void gather(const Device& device, const View& from, const Extents& shape, void* to,
            unsigned blocks = 0);

}  // namespace podium
