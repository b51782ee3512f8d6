// Both ends are one build on one machine, so numbers travel as they lie in memory.
#include "protocol/messages.h"

#include <cmath>
#include <tuple>
#include <type_traits>

namespace podium::protocol {
namespace {

constexpr std::string_view kMagic = "podium1";

template <class T>
auto fields(T& m) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Start>) {
    return std::tie(m.device, m.device_index, m.timer, m.under_tool, m.times_a_launch);
  } else if constexpr (std::is_same_v<Plain, Call>) {
    return std::tie(m.defers_copies);
  } else if constexpr (std::is_same_v<Plain, Place>) {
    return std::tie(m.tensor, m.offset, m.strides);
  } else if constexpr (std::is_same_v<Plain, Started>) {
    return std::tie(m.timer, m.note, m.launch_us);
  } else if constexpr (std::is_same_v<Plain, Timed>) {
    return std::tie(m.time_us, m.host_us, m.gated, m.call_us, m.missed, m.dtypes, m.places,
                    m.copies_due);
  } else if constexpr (std::is_same_v<Plain, Timeline>) {
    return std::tie(m.activities, m.left_out);
  } else if constexpr (std::is_same_v<Plain, Activity>) {
    return std::tie(m.name, m.start_us, m.duration_us);
  } else if constexpr (std::is_same_v<Plain, Failed>) {
    return std::tie(m.cause, m.text);
  } else {
    static_assert(std::is_empty_v<T>);
    return std::tie();
  }
}

template <class T>
concept Sequence = requires(T value) { value.resize(0); };

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Sequence<T>) {
    put(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) put(out, item);
  } else {
    std::apply([&](const auto&... field) { (put(out, field), ...); }, fields(value));
  }
}

template <class T>
bool take(std::string_view& in, T& value) {
  if constexpr (std::is_same_v<T, bool> || Named<T>) {
    std::uint8_t byte = 0;
    std::size_t count = 2;
    if constexpr (Named<T>) count = names_of(T{}).size();
    if (!take(in, byte) || byte >= count) return false;
    value = static_cast<T>(byte);
    return true;
  } else if constexpr (std::is_scalar_v<T>) {
    if (in.size() < sizeof value) return false;
    in.copy(reinterpret_cast<char*>(&value), sizeof value);
    in.remove_prefix(sizeof value);
    if constexpr (std::is_floating_point_v<T>) return std::isfinite(value) && value >= 0;
    return true;
  } else if constexpr (Sequence<T>) {
    std::uint32_t size = 0;
    if (!take(in, size) || size > in.size()) return false;
    value.resize(size);
    for (auto& item : value) {
      if (!take(in, item)) return false;
    }
    return true;
  } else {
    return std::apply([&](auto&... field) { return (take(in, field) && ...); }, fields(value));
  }
}

template <std::size_t Index = 0>
bool take_body(std::string_view& in, std::size_t kind, Body& body) {
  if constexpr (Index < std::variant_size_v<Body>) {
    return kind == Index ? take(in, body.emplace<Index>()) : take_body<Index + 1>(in, kind, body);
  } else {
    return false;
  }
}

}  // namespace

std::string encode(const Message& message) {
  std::string out(kMagic);
  put(out, static_cast<std::uint8_t>(message.body.index()));
  put(out, message.tag);
  std::visit([&](const auto& body) { put(out, body); }, message.body);
  return out;
}

std::optional<Message> decode(std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() > kMaxMessageBytes) return std::nullopt;
  bytes.remove_prefix(kMagic.size());
  Message message;
  std::uint8_t kind = 0;
  if (take(bytes, kind) && take(bytes, message.tag) && take_body(bytes, kind, message.body) &&
      bytes.empty()) {
    return message;
  }
  return std::nullopt;
}

}  // namespace podium::protocol
