#include "worker/outputs.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace podium::worker {

std::span<View> Outputs::fresh_views() {
  views_.assign(bound_.layout.tensors.size(), {});
  return views_;
}

std::vector<DType> Outputs::dtypes() const {
  std::vector<DType> dtypes;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const Tensor& tensor = bound_.layout.tensors[i];
    if (tensor.is_output()) dtypes.push_back(views_[i].data ? views_[i].dtype : tensor.dtype);
  }
  return dtypes;
}

bool Outputs::is_due(std::size_t index) const {
  const View& view = views_[index];
  return view.data && (view.data != bound_.pointers[index] ||
                       !is_row_major(view, bound_.layout.tensors[index].shape));
}

std::vector<protocol::Place> Outputs::leave_to_judge(const std::byte* memory) {
  std::vector<protocol::Place> places;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (!is_due(i)) continue;
    View& view = views_[i];
    const Tensor& tensor = bound_.layout.tensors[i];
    const Extents strides(view.strides.begin(), view.strides.begin() + std::ssize(tensor.shape));
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(view.data) - reinterpret_cast<std::uintptr_t>(memory);
    if (offset < bound_.layout.memory_bytes) {
      places.push_back({i, offset, strides});
      view.data = nullptr;
    } else if (is_dense(view, tensor.shape) && !is_row_major(view, tensor.shape)) {
      places.push_back({i, tensor.offset, strides});
      std::ranges::copy(tensor.strides, view.strides.begin());
    }
  }
  return places;
}

bool Outputs::copies_due() const {
  return std::ranges::any_of(std::views::iota(std::size_t{0}, views_.size()),
                             [&](std::size_t i) { return is_due(i); });
}

void Outputs::copy() {
  if (!copies_due()) return;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    if (!is_due(i)) continue;
    gather(device_, views_[i], bound_.layout.tensors[i].shape, bound_.pointers[i]);
    ++copies_;
  }
  device_.synchronize();
}

int Outputs::take_count() { return std::exchange(copies_, 0); }

}  // namespace podium::worker
