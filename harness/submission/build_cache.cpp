// KEY.txt holds the library's hash on its first line, then the compiler's log. The library is
// named by that hash and written first, so two builders of one key cannot mix their files.
#include "submission/build_cache.h"

#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/paths.h"

namespace podium {
namespace {

fs::path folder() { return paths::cache() / "builds"; }

}  // namespace

std::optional<CachedBuild> find_build(const std::string& key) {
  try {
    const std::string index = read_file(folder() / (key + ".txt"), limits::kGiB);
    const std::string hash = index.substr(0, index.find('\n'));
    CachedBuild build{.library = folder() / (hash + ".so")};
    build.bytes = read_file(build.library, limits::kGiB);
    if (sha256(build.bytes) != hash || index.size() == hash.size()) return std::nullopt;
    build.log = index.substr(hash.size() + 1);
    return build;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

CachedBuild store_build(const std::string& key, std::string bytes, std::string log) {
  const std::string hash = sha256(bytes);
  CachedBuild build{folder() / (hash + ".so"), std::move(bytes), std::move(log)};
  make_directories(folder());
  write_file(build.library, build.bytes);
  write_file(folder() / (key + ".txt"), hash + "\n" + build.log);
  return build;
}

}  // namespace podium
