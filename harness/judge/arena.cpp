#include "judge/arena.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/limits.h"
#include "core/text.h"
#include "spec/cases.h"

namespace podium {
namespace {

constexpr std::size_t kGuardBytes = std::size_t{16} << 10;
constexpr std::size_t kAlignment = 1024;
// A NaN in every float format. Round inputs it also spoils any result that read past the end.
constexpr unsigned char kPoison = 0xFF;
// Not the poison, so that copying past the end of an input into an output's guard is seen.
constexpr unsigned char kOutputGuard = 0xA5;
constexpr std::size_t kLargestPiece = limits::kGiB;
constexpr std::size_t kSmallestPiece = 64 * limits::kMiB;

// One past the guard band that follows a tensor.
std::size_t region_end(const Tensor& tensor) {
  return (tensor.offset + tensor.bytes() + kGuardBytes + kAlignment - 1) / kAlignment * kAlignment;
}

protocol::OpenCase lay_out(const Spec& spec, const Case& c) {
  protocol::OpenCase layout{.tensors = tensors_of(spec, c)};
  for (const auto& axis : spec.axes) layout.axes.push_back(c.axes.at(axis.name));
  for (Tensor& tensor : layout.tensors) {
    tensor.offset = layout.memory_bytes + kGuardBytes;
    layout.memory_bytes = region_end(tensor);
  }
  return layout;
}

}  // namespace

Arena::Arena(Device& device, const Spec& spec, const Case& shape)
    : device_(device),
      spec_(spec),
      problem_(problem_for(spec)),
      case_(shape),
      layout_(lay_out(spec, shape)) {
  const std::size_t free_bytes = device.reclaim();
  const std::size_t spare_bytes = free_bytes - std::min(free_bytes, 2 * layout_.memory_bytes);
  piece_bytes_ = std::clamp(spare_bytes / 8, kSmallestPiece, kLargestPiece);
  shared_ = device.allocate_shared(layout_.memory_bytes);
  own_ = device.allocate(layout_.memory_bytes);
  for (const Tensor& tensor : layout_.tensors) {
    device.fill(own(tensor) - kGuardBytes, tensor.is_output ? kOutputGuard : kPoison,
                region_end(tensor) - tensor.offset + kGuardBytes);
  }
}

std::size_t Arena::bytes_needed(const Spec& spec, const Case& c) {
  return 2 * lay_out(spec, c).memory_bytes + 4 * kSmallestPiece;
}

std::size_t Arena::output_bytes() const {
  std::size_t bytes = 0;
  for (const Tensor& tensor : layout_.tensors) bytes += tensor.is_output ? tensor.bytes() : 0;
  return bytes;
}

Instance Arena::instance() const {
  Instance instance(device_, spec_, case_, layout_.tensors, own_.get());
  instance.piece_bytes = piece_bytes_;
  return instance;
}

void Arena::feed(const Case& c, std::uint64_t key) {
  case_ = c;
  problem_.generate(instance(), key);
  for (const Tensor& tensor : layout_.tensors) {
    if (tensor.is_output) device_.fill(own(tensor), kPoison, tensor.bytes());
  }
  device_.copy(shared_.memory.get(), own_.get(), layout_.memory_bytes);
  device_.evict_cache();
  device_.synchronize();
}

std::optional<Failure> Arena::collect() {
  for (const Tensor& tensor : layout_.tensors) {
    if (tensor.is_output)
      device_.copy(own(tensor), shared_.memory.get() + tensor.offset, tensor.bytes());
  }
  const auto changed =
      device_.first_difference(own_.get(), shared_.memory.get(), layout_.memory_bytes);
  if (!changed) return std::nullopt;
  return Failure{Verdict::rule_violation, describe_change(*changed)};
}

std::string Arena::describe_change(std::size_t offset) const {
  const Tensor& tensor = *std::ranges::find_if(
      layout_.tensors, [&](const Tensor& t) { return offset < region_end(t); });
  if (offset < tensor.offset)
    return fmt::format("wrote outside {}, {} before its start", tensor.name,
                       count_of(tensor.offset - offset, "byte"));
  const std::size_t inside = offset - tensor.offset;
  if (inside >= tensor.bytes())
    return fmt::format("wrote outside {}, at byte {} past its end", tensor.name,
                       inside - tensor.bytes() + 1);
  const std::string element = tensor.element_name(inside / size_of(tensor.dtype));
  return tensor.is_output ? element + " was written after the call had returned"
                          : fmt::format("changed the input {}, first at {}", tensor.name, element);
}

std::string Arena::describe_unwritten(const Tensor& tensor) const {
  constexpr std::size_t kChunkBytes = 16 * limits::kMiB;
  const std::size_t width = size_of(tensor.dtype);
  const std::string poison(width, static_cast<char>(kPoison));
  std::string chunk;
  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t start = 0; start < tensor.bytes(); start += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, tensor.bytes() - start));
    device_.copy(chunk.data(), own(tensor) + start, chunk.size());
    for (std::size_t at = 0; at < chunk.size(); at += width) {
      if (chunk[at] != poison[0] || chunk.compare(at, width, poison) != 0) continue;
      last = (start + at) / width;
      if (count++ == 0) first = last;
    }
  }
  if (count == 0) return "";
  if (count == 1) return tensor.element_name(first) + " was never written";
  return fmt::format("{} of the {} elements of {} were never written, from {} to {}", count,
                     tensor.elements(), tensor.name, tensor.element_name(first),
                     tensor.element_name(last));
}

Check Arena::check(bool with_errors) const {
  Instance subject = instance();
  subject.wants_errors = with_errors;
  Check check = problem_.check(subject);
  if (check.gate.used < HUGE_VAL) return check;
  for (const Tensor& tensor : layout_.tensors) {
    const std::string unwritten = tensor.is_output ? describe_unwritten(tensor) : "";
    if (unwritten.empty()) continue;
    check.gate.message = unwritten;
    break;
  }
  return check;
}

}  // namespace podium
