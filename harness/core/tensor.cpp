#include "core/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace podium {

std::size_t Tensor::elements() const {
  std::size_t count = 1;
  for (const auto extent : shape) count *= extent;
  return count;
}

std::string Tensor::element_name(std::size_t index) const {
  Extents position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = static_cast<std::int64_t>(index % shape[axis]);
    index /= shape[axis];
  }
  return fmt::format("{}[{}]", name, fmt::join(position, ", "));
}

}  // namespace podium
