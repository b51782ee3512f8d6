// CUTLASS, an optional library of headers that any submission may include.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "submission/source_tree.h"

namespace podium {

struct Cutlass {
  std::string version;
  // Those that a compiler does not search by itself.
  std::vector<std::string> include_folders;
};

// CUTLASS_PATH, else the one that CMake found, else the usual places. Throws UnsupportedError,
// saying how to install it.
Cutlass find_cutlass();

// The same for files that include it. Nothing where they do not, or where there is none: they may
// bring their own.
std::optional<Cutlass> cutlass_for(const std::vector<SourceFile>& files);

// Throws as find_cutlass does if a compiler's log shows that CUTLASS was wanted and there is none.
void blame_missing_cutlass(std::string_view compiler_log);

}  // namespace podium
