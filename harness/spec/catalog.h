// The problems that this installation ships.
#pragma once

#include <string>
#include <vector>

#include "spec/spec.h"

namespace podium {

class Catalog {
 public:
  // Reads every <folder>/*/problem.json.
  explicit Catalog(const fs::path& folder);
  static const Catalog& installed();

  [[nodiscard]] const std::vector<Spec>& problems() const { return problems_; }
  [[nodiscard]] std::vector<std::string> names() const;
  // By name or alias, in any letter case; null where there is none.
  [[nodiscard]] const Spec* find(std::string_view name) const;
  // The same, but throws InputError with a suggestion.
  [[nodiscard]] const Spec& get(std::string_view name) const;

 private:
  std::vector<Spec> problems_;
};

}  // namespace podium
