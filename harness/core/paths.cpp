#include "core/paths.h"

#include <unistd.h>

#include <cstdlib>

#include "build_config.h"
#include "core/error.h"
#include "core/text.h"
#include "source_dir.h"

namespace podium {

std::optional<std::string> environment_value(const char* name) {
  const char* value = std::getenv(name);
  if (!value || !*value) return std::nullopt;
  return value;
}

std::optional<fs::path> find_program(std::string_view name) {
  const bool is_path = name.find('/') != std::string_view::npos;
  for (const auto& folder : split(is_path ? "." : environment_value("PATH").value_or(""), ":")) {
    const fs::path candidate = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored) && ::access(candidate.c_str(), X_OK) == 0) {
      return fs::absolute(candidate).lexically_normal();
    }
  }
  return std::nullopt;
}

namespace paths {
namespace {

fs::path state(const char* part, const char* xdg_variable, const char* under_home) {
  if (const auto home = environment_value("PODIUM_HOME")) return fs::absolute(*home) / part;
  if (const auto xdg = environment_value(xdg_variable); xdg && xdg->starts_with('/')) {
    return fs::path(*xdg) / "podium";
  }
  if (const auto home = environment_value("HOME")) return fs::path(*home) / under_home / "podium";
  throw UnsupportedError("HOME is not set; set PODIUM_HOME to a folder that Podium may write");
}

// Installed files are found from the executable, so that an installation can be moved.
fs::path installed_or(const fs::path& relative, const fs::path& in_build_tree) {
  const fs::path installed = (executable().parent_path() / relative).lexically_normal();
  return fs::exists(installed) ? installed : in_build_tree;
}

}  // namespace

fs::path executable() {
  static const fs::path path = fs::read_symlink("/proc/self/exe");
  return path;
}

fs::path resources() {
  return installed_or(build_config::kResourcesFromBin, build_config::kSourceDir);
}

fs::path helper(std::string_view name) {
  return installed_or(fs::path(build_config::kHelpersFromBin) / name,
                      executable().parent_path() / name);
}

fs::path data() { return state("data", "XDG_DATA_HOME", ".local/share"); }
fs::path cache() { return state("cache", "XDG_CACHE_HOME", ".cache"); }

}  // namespace paths
}  // namespace podium
