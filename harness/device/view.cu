#include "device/view.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "device/cuda_call.h"

namespace podium {

struct Gather {
  const char* from;
  char* to;
  std::int64_t shape[kMaxRank];
  std::int64_t strides[kMaxRank];
  int rank;
  int element_bytes;
  std::int64_t elements;
  std::int64_t whole_words;  // the first elements, where they can move 16 bytes at a time

  __host__ __device__ void element(std::int64_t index) const {
    std::int64_t source = 0;
    std::int64_t rest = index;
    for (int axis = rank - 1; axis > 0; --axis) {
      source += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    source += rest * strides[0];
    if (element_bytes == 8) return move<std::uint64_t>(source, index);
    if (element_bytes == 4) return move<std::uint32_t>(source, index);
    if (element_bytes == 2) return move<std::uint16_t>(source, index);
    move<std::uint8_t>(source, index);
  }

  __host__ __device__ void part(std::int64_t first, std::int64_t step) const {
    for (std::int64_t i = first; i < whole_words; i += step) move<uint4>(i, i);
    for (std::int64_t i = whole_words * (16 / element_bytes) + first; i < elements; i += step)
      element(i);
  }

  template <class Word>
  __host__ __device__ void move(std::int64_t source, std::int64_t index) const {
    reinterpret_cast<Word*>(to)[index] = reinterpret_cast<const Word*>(from)[source];
  }
};

// Unmangled, because the span timer knows it by name.
extern "C" __global__ void podium_copy_out(const __grid_constant__ Gather gather) {
  gather.part(std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x,
              std::int64_t{gridDim.x} * blockDim.x);
}

namespace {

bool is_row_major_in_order(const View& view, const Extents& shape, const Extents& axes) {
  std::int64_t expected = 1;
  for (const std::int64_t axis : axes | std::views::reverse) {
    if (shape[axis] > 1 && view.strides.at(axis) != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

Extents axes_of(const Extents& shape) {
  Extents axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

bool is_row_major(const View& view, const Extents& shape) {
  return is_row_major_in_order(view, shape, axes_of(shape));
}

bool is_dense(const View& view, const Extents& shape) {
  Extents axes = axes_of(shape);
  std::ranges::sort(axes, std::greater{}, [&](std::int64_t axis) { return view.strides.at(axis); });
  return is_row_major_in_order(view, shape, axes);
}

std::optional<std::size_t> bytes_spanned(const View& view, const Extents& shape) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  double elements = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.strides.at(axis) < 0) return std::nullopt;
    elements += static_cast<double>(shape[axis] - 1) * static_cast<double>(view.strides.at(axis));
  }
  if (elements > 0x1p50) return std::nullopt;
  return static_cast<std::size_t>(elements) * size_of(view.dtype);
}

void gather(const Device& device, const View& from, const Extents& shape, void* to,
            unsigned blocks) {
  Gather job{
      .from = static_cast<const char*>(from.data),
      .to = static_cast<char*>(to),
      .rank = static_cast<int>(shape.size()),
      .element_bytes = static_cast<int>(size_of(from.dtype)),
      .elements = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{})};
  std::ranges::copy(shape, job.shape);
  std::ranges::copy(from.strides, job.strides);
  if (is_row_major(from, shape)) {
    job.rank = 1;
    job.strides[0] = 1;
    if ((reinterpret_cast<std::uintptr_t>(from.data) | reinterpret_cast<std::uintptr_t>(to)) % 16 ==
        0)
      job.whole_words = job.elements * job.element_bytes / 16;
  }
  if (!device.is_cuda()) return job.part(0, 1);
  constexpr int kThreads = 256;
  const std::int64_t moves = job.whole_words != 0 ? job.whole_words : job.elements;
  podium_copy_out<<<blocks != 0 ? blocks : std::min<std::int64_t>(moves / kThreads + 1, 8192),
                    kThreads>>>(job);
  check_cuda(cudaGetLastError(), "copy a tensor");
}

}  // namespace podium
