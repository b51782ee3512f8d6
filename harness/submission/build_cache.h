// Finished builds, by key. An entry appears whole or not at all, and needs no lock.
#pragma once

#include <optional>
#include <string>

#include "core/files.h"

namespace podium {

struct CachedBuild {
  fs::path library;
  std::string bytes;
  std::string log;
};

// Nothing for an entry that is missing or damaged.
std::optional<CachedBuild> find_build(const std::string& key);
CachedBuild store_build(const std::string& key, std::string bytes, std::string log);

}  // namespace podium
