#include "core/json.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/limits.h"

namespace podium {
namespace {

constexpr std::size_t kMaxMembers = 4096;  // ordered objects take quadratic time to build

std::string likely_cause(std::string_view text, std::size_t byte) {
  const auto at = std::min(byte, text.size() + 1) - 1;
  if (at >= text.size()) return "";
  if ((text[at] == '}' || text[at] == ']') && trim(text.substr(0, at)).ends_with(',')) {
    return " (remove the comma after the last item)";
  }
  if (text[at] == '\'' || text.substr(at).starts_with("\xE2\x80")) {
    return " (JSON takes straight double quotes)";
  }
  return text.substr(at).starts_with("\xC2\xA0") ? " (replace the no-break space)" : "";
}

}  // namespace

Json parse_json(std::string_view text, std::string_view origin) {
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > limits::kNesting) {
      throw InputError("{}: nested deeper than the limit of {}", origin, limits::kNesting);
    }
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event != Json::parse_event_t::key) return true;
    if (!open_objects.back().insert(value.get<std::string>()).second) {
      throw InputError("{}: the key {} appears twice in one object; keep one", origin,
                       dump_json(value));
    }
    if (open_objects.back().size() > kMaxMembers) {
      throw InputError("{}: an object has more keys than the limit of {}", origin, kMaxMembers);
    }
    return true;
  };
  // With a callback the parser takes quadratic time over a long list of objects, so this pass
  // drops each finished object and a second pass builds the document.
  const auto watch_and_drop = [&](int depth, Json::parse_event_t event, Json& value) {
    return watch(depth, event, value) && event != Json::parse_event_t::object_end;
  };
  try {
    std::ignore = Json::parse(text, watch_and_drop, true, true);
    return Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    throw InputError("{}: {}{}", origin, one_line(what.substr(what.find("] ") + 2), 300),
                     syntax ? likely_cause(text, syntax->byte) : "");
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void JsonView::fail(std::string_view complaint) const {
  throw InputError("{}: {}{}", origin_, place_.empty() ? "" : "at " + place_ + ": ", complaint);
}

void JsonView::expect(bool holds, std::string_view wanted) const {
  if (!holds) fail(fmt::format("expected {}, found {}", wanted, one_line(dump_json(*value_), 60)));
}

JsonView JsonView::child(const Json& value, const std::string& step) const {
  JsonView view(value, origin_);
  view.place_ = place_ + (place_.empty() || step.starts_with('[') ? "" : ".") + step;
  return view;
}

void JsonView::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::find(keys, key) == keys.end()) {
      fail(fmt::format("unknown key '{}'; {}", one_line(key, 60), suggest(key, keys)));
    }
  }
}

JsonView JsonView::operator[](const std::string& key) const {
  auto found = find(key);
  if (!found) fail(fmt::format("the key '{}' is missing; add it", key));
  return *found;
}

std::optional<JsonView> JsonView::find(const std::string& key) const {
  expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return child(*found, key);
}

std::vector<JsonView> JsonView::items() const {
  expect(value_->is_array(), "a list");
  std::vector<JsonView> views;
  for (const auto& item : *value_) views.push_back(child(item, fmt::format("[{}]", views.size())));
  return views;
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  expect(value_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonView>> views;
  for (const auto& [key, value] : value_->items()) views.emplace_back(key, child(value, key));
  return views;
}

std::string JsonView::string() const {
  expect(value_->is_string(), "a string");
  return value_->get<std::string>();
}

std::vector<std::string> JsonView::strings() const {
  std::vector<std::string> values;
  for (const auto& item : items()) values.push_back(item.string());
  return values;
}

bool JsonView::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonView::number() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

std::int64_t JsonView::integer(std::int64_t min, std::int64_t max) const {
  const double value = number();
  expect(value == std::floor(value) && value >= static_cast<double>(min) &&
             value <= static_cast<double>(max),
         fmt::format("a whole number from {} to {}", min, max));
  return static_cast<std::int64_t>(value);
}

}  // namespace podium
