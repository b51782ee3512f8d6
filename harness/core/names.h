// Enumerations and their names in files, flags and JSON.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace podium {

// An enumeration opts in by declaring `names_of(E)`: its names, in the order of its values.
template <class E>
concept Named = requires(E value) { names_of(value); };

template <Named E>
std::string name_of(E value) {
  return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

template <Named E>
std::vector<std::string> all_names() {
  const auto names = names_of(E{});
  return {names.begin(), names.end()};
}

template <Named E>
std::optional<E> from_name(std::string_view name) {
  const auto names = names_of(E{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<E>(i);
  }
  return std::nullopt;
}

}  // namespace podium
