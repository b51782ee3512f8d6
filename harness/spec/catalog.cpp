#include "spec/catalog.h"

#include <algorithm>

#include "core/error.h"
#include "core/paths.h"
#include "core/text.h"

namespace podium {

Catalog::Catalog(const fs::path& folder) {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (const auto file = entry.path() / "problem.json"; fs::exists(file))
      problems_.push_back(load_spec(file));
  }
  if (error) throw_system_error("list the problems in " + folder.string(), error.value());
  std::ranges::sort(problems_, {}, &Spec::name);
}

const Catalog& Catalog::installed() {
  static const Catalog catalog(paths::resources() / "problems");
  return catalog;
}

std::vector<std::string> Catalog::names() const {
  std::vector<std::string> names;
  names.reserve(problems_.size());
  for (const auto& spec : problems_) names.push_back(spec.name);
  return names;
}

const Spec* Catalog::find(std::string_view name) const {
  const std::string wanted = replace_all(lower(trim(name)), "-", "_");
  for (const auto& spec : problems_) {
    if (spec.name == wanted || std::ranges::count(spec.aliases, wanted) > 0) return &spec;
  }
  return nullptr;
}

const Spec& Catalog::get(std::string_view name) const {
  if (const Spec* spec = find(name)) return *spec;
  throw InputError("unknown problem '{}'; {}", one_line(name, 80), suggest(name, names()));
}

}  // namespace podium
