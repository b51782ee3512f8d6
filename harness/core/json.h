// Reading JSON that people wrote: every complaint gives the file, the place in it and the mend.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/names.h"
#include "core/text.h"

namespace podium {

using Json = nlohmann::ordered_json;

// Allows comments; refuses repeated keys and deep nesting.
Json parse_json(std::string_view text, std::string_view origin);
// One line by default. Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

// A value inside a document, with its place. The document must outlive it.
class JsonView {
 public:
  JsonView(const Json& value, std::string origin) : value_(&value), origin_(std::move(origin)) {}

  [[noreturn]] void fail(std::string_view complaint) const;
  void allow_only(const std::vector<std::string>& keys) const;

  JsonView operator[](const std::string& key) const;
  // Nothing for a key that is absent or null.
  [[nodiscard]] std::optional<JsonView> find(const std::string& key) const;
  [[nodiscard]] std::vector<JsonView> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonView>> members() const;

  [[nodiscard]] const Json& raw() const { return *value_; }
  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::vector<std::string> strings() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;

  template <Named E>
  [[nodiscard]] E choice() const {
    const auto value = from_name<E>(lower(string()));
    if (!value) fail("unknown value '" + string() + "'; " + suggest(string(), all_names<E>()));
    return *value;
  }

 private:
  [[nodiscard]] JsonView child(const Json& value, const std::string& step) const;
  void expect(bool holds, std::string_view wanted) const;

  const Json* value_;
  std::string origin_;
  std::string place_;
};

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace podium
