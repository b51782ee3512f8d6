#include "judge/arena.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "spec/cases.h"
#include "submission/header.h"

namespace podium {
namespace {

constexpr std::size_t kGuardBytes = std::size_t{16} << 10;
constexpr std::size_t kAlignment = 1024;
// A NaN in most float formats. Round inputs it also spoils any result that read past the end.
constexpr unsigned char kPoison = 0xFF;
// Not the poison, so that copying past the end of an input into an output's guard is seen.
constexpr unsigned char kOutputGuard = 0xA5;
constexpr std::size_t kLargestPiece = limits::kGiB;
constexpr std::size_t kSmallestPiece = 64 * limits::kMiB;

// Any integer could be the right answer, so an unwritten one meets each of these in turn.
constexpr std::array<unsigned char, 2> kIntegerPoisons{0xC3, 0x3C};
constexpr unsigned char kFnuzNan = 0x80;
constexpr std::size_t kComparedWord = 16;

std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

// One past the guard band that follows a tensor.
std::size_t region_end(const Tensor& tensor) {
  return round_up(tensor.offset + tensor.reserved_bytes() + kGuardBytes, kAlignment);
}

Layout placed(Layout layout) {
  for (Tensor& tensor : layout.tensors) {
    tensor.offset = layout.memory_bytes + kGuardBytes;
    layout.memory_bytes = region_end(tensor);
  }
  return layout;
}

std::size_t room_for(const Layout& layout) { return 2 * layout.memory_bytes + 4 * kSmallestPiece; }

}  // namespace

void require_room(const Device& device, const Spec& spec, const Case& c, std::size_t needed_bytes,
                  std::size_t free_bytes) {
  if (needed_bytes <= free_bytes) return;
  throw UnsupportedError(
      "case {} needs {} of memory, and {} has {} free; choose cases with --case{}",
      case_name(spec, c), format_bytes(needed_bytes), device.info().name, format_bytes(free_bytes),
      spec.suites.contains("small") ? ", or --suite small" : "");
}

Arena::Arena(Device& device, const Problem& problem, const Spec& spec, const Case& shape)
    : device_(device), spec_(spec), problem_(problem), case_(shape) {
  const bool in_python = is_python(spec.form);
  if (in_python) device.reclaim();  // laying out runs its generator and reference
  layout_ = placed(problem.layout(spec, shape));
  add_words(spec, layout_);
  tensors_ = layout_.tensors;
  const std::size_t free_bytes = device.reclaim();
  if (in_python) require_room(device, spec, shape, room_for(layout_), free_bytes);
  const std::size_t spare_bytes = free_bytes - std::min(free_bytes, 2 * layout_.memory_bytes);
  piece_bytes_ = std::clamp(spare_bytes / 8, kSmallestPiece, kLargestPiece);
  shared_ = device.allocate_shared(layout_.memory_bytes);
  own_ = in_python ? device.allocate_shared(layout_.memory_bytes)
                   : SharedMemory{device.allocate(layout_.memory_bytes)};
  for (const Tensor& tensor : tensors_) {
    device.fill(own(tensor) - kGuardBytes, tensor.role >= Role::buffer ? kOutputGuard : kPoison,
                region_end(tensor) - tensor.offset + kGuardBytes);
  }
  problem.open(instance(), layout_, own_.descriptor.get());
}

std::size_t Arena::bytes_needed(const Spec& spec, const Case& c) {
  return is_outside(spec.form) ? 0 : room_for(placed({.tensors = tensors_of(spec, c)}));
}

std::size_t Arena::output_bytes() const {
  std::size_t bytes = 0;
  for (const Tensor& tensor : tensors_) bytes += tensor.is_output() ? tensor.bytes() : 0;
  return bytes;
}

Instance Arena::instance() const {
  Instance instance(device_, spec_, case_, tensors_, own_.memory.get());
  instance.piece_bytes = piece_bytes_;
  return instance;
}

unsigned char Arena::poison(const Tensor& tensor) const {
  if (is_integer(tensor.dtype) || tensor.dtype == DType::e2m1x2)
    return kIntegerPoisons.at(call_ % 2);
  return tensor.dtype == DType::e4m3fnuz || tensor.dtype == DType::e5m2fnuz ? kFnuzNan : kPoison;
}

void Arena::draw(const Case& c, std::uint64_t key, std::size_t call) {
  case_ = c;
  call_ = call;
  tensors_ = layout_.tensors;
  problem_.generate(instance(), key);
  for (const Tensor& tensor : tensors_) {
    if (tensor.role >= Role::buffer)
      device_.fill(own(tensor), poison(tensor), tensor.reserved_bytes());
  }
  places_.clear();
  changed_.clear();
}

void Arena::hand_over() {
  device_.copy(shared_.memory.get(), own_.memory.get(), layout_.memory_bytes);
  device_.evict_cache();
  device_.synchronize();
}

View Arena::view_of(const protocol::Place& place) const {
  View view{.data = shared_.memory.get() + place.offset, .dtype = tensors_[place.tensor].dtype};
  std::ranges::copy(place.strides, view.strides.begin());
  return view;
}

bool Arena::is_possible(const protocol::Place& place) const {
  if (place.tensor >= tensors_.size() || place.offset > layout_.memory_bytes) return false;
  const Tensor& tensor = tensors_[place.tensor];
  if (!tensor.is_output() || place.strides.size() != tensor.shape.size() ||
      place.offset % size_of(tensor.dtype) != 0)
    return false;
  const auto bytes = bytes_spanned(view_of(place), tensor.shape);
  return bytes && *bytes <= layout_.memory_bytes - place.offset;
}

std::optional<Failure> Arena::accept(const protocol::Timed& reply) {
  for (auto dtype = reply.dtypes.begin(); Tensor& tensor : tensors_) {
    if (!tensor.is_output() || dtype == reply.dtypes.end()) continue;
    Tensor chosen = tensor;
    chosen.dtype = *dtype++;
    if (chosen != tensor && chosen.bytes() > tensor.room_bytes)
      return Failure{Verdict::rule_violation,
                     "the worker reported a dtype that " + tensor.name + " cannot have"};
    tensor = chosen;
  }
  if (!std::ranges::all_of(reply.places, [&](const auto& place) { return is_possible(place); }))
    return Failure{Verdict::rule_violation, "the worker reported an output where none can be"};
  places_ = reply.places;
  return std::nullopt;
}

// Into the private block, since such an output may be a view of the inputs.
unsigned Arena::gather_outputs(unsigned blocks, bool from_own_places_too) {
  const auto is_due = [&](const protocol::Place& place) {
    return from_own_places_too || place.offset != tensors_[place.tensor].offset;
  };
  for (const protocol::Place& place : places_) {
    if (!is_due(place)) continue;
    const Tensor& tensor = tensors_[place.tensor];
    gather(device_, view_of(place), tensor.shape, own(tensor), blocks);
    changed_.insert(place.tensor);
  }
  return blocks * std::erase_if(places_, is_due);
}

unsigned Arena::hide_inputs(unsigned blocks) {
  unsigned launched = gather_outputs(blocks, false);
  // A launch for every tensor, so that there is one even without inputs.
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    const Tensor& tensor = tensors_[i];
    const std::size_t words = tensor.role < Role::buffer ? tensor.bytes() / 8 : 0;
    const View guard{.data = shared(tensor) - kGuardBytes, .dtype = DType::u64};
    gather(device_, guard, {static_cast<std::int64_t>(words)}, shared(tensor), blocks);
    launched += blocks;
    if (tensor.role == Role::input) changed_.insert(i);
  }
  device_.synchronize();
  return launched;
}

void Arena::take_outputs() {
  gather_outputs(0, true);
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    const Tensor& tensor = tensors_[i];
    if (changed_.contains(i)) {
      device_.copy(shared(tensor), own(tensor), tensor.bytes());
    } else if (tensor.is_output()) {
      device_.copy(own(tensor), shared(tensor), tensor.bytes());
    }
  }
  device_.synchronize();
}

std::optional<Failure> Arena::forbidden_change() const {
  const auto changed = first_forbidden_change();
  if (!changed) return std::nullopt;
  return Failure{Verdict::rule_violation, describe_change(*changed)};
}

std::optional<std::size_t> Arena::first_forbidden_change() const {
  std::size_t from = 0;
  const auto change_before = [&](std::size_t end) -> std::optional<std::size_t> {
    const auto at =
        device_.first_difference(own_.memory.get() + from, shared_.memory.get() + from, end - from);
    return at ? std::optional(from + *at) : std::nullopt;
  };
  for (const Tensor& tensor : tensors_) {
    if (tensor.role != Role::writable && tensor.role != Role::buffer) continue;
    if (const auto at = change_before(tensor.offset)) return at;
    // Its last word may end in the guard band, so its own part of that word is put back.
    from = tensor.offset + tensor.bytes() / kComparedWord * kComparedWord;
    device_.copy(shared_.memory.get() + from, own_.memory.get() + from,
                 tensor.bytes() % kComparedWord);
  }
  return change_before(layout_.memory_bytes);
}

std::string Arena::describe_change(std::size_t offset) const {
  const Tensor& tensor =
      *std::ranges::find_if(tensors_, [&](const Tensor& t) { return offset < region_end(t); });
  if (offset < tensor.offset)
    return fmt::format("wrote outside {}, {} before its start", tensor.name,
                       count_of(tensor.offset - offset, "byte"));
  const std::size_t inside = offset - tensor.offset;
  if (inside >= tensor.bytes())
    return fmt::format("wrote outside {}, at byte {} past its end", tensor.name,
                       inside - tensor.bytes() + 1);
  const std::string element = tensor.element_name(inside / size_of(tensor.dtype));
  return tensor.is_output()
             ? element + " was written after the call had returned"
             : fmt::format("changed the input {}, first at {}", tensor.name, element);
}

std::string Arena::describe_unwritten(const Tensor& tensor) const {
  constexpr std::size_t kChunkBytes = 16 * limits::kMiB;
  const std::size_t width = size_of(tensor.dtype);
  const std::string unwritten(width, static_cast<char>(poison(tensor)));
  std::string chunk;
  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  for (std::size_t start = 0; start < tensor.bytes(); start += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, tensor.bytes() - start));
    device_.copy(chunk.data(), own(tensor) + start, chunk.size());
    for (std::size_t at = 0; at < chunk.size(); at += width) {
      if (chunk[at] != unwritten[0] || chunk.compare(at, width, unwritten) != 0) continue;
      last = (start + at) / width;
      if (count++ == 0) first = last;
    }
  }
  // A byte of poison may be an answer by chance, and a wider one hardly can.
  const bool could_be_chance = width == 1 && is_integer(tensor.dtype) &&
                               tensor.dtype != DType::boolean && count < tensor.elements() / 2;
  if (count == 0 || could_be_chance) return "";
  if (count == 1) return tensor.element_name(first) + " was never written";
  return fmt::format("{} of the {} elements of {} were never written, from {} to {}", count,
                     tensor.elements(), tensor.name, tensor.element_name(first),
                     tensor.element_name(last));
}

Check Arena::check(bool with_errors) const {
  Instance subject = instance();
  subject.wants_errors = with_errors;
  Check check = problem_.check(subject);
  if (check.gate.passed()) return check;
  for (const Tensor& tensor : tensors_) {
    // An unwritten float is a NaN, and so infinitely wrong.
    if (!tensor.is_output() ||
        (check.gate.used < std::numeric_limits<double>::max() && !is_integer(tensor.dtype)))
      continue;
    const std::string unwritten = describe_unwritten(tensor);
    if (unwritten.empty()) continue;
    check.gate.message = unwritten;
    break;
  }
  return check;
}

}  // namespace podium
