// Where a submission's files come from. Names are relative to the entry file's folder.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/files.h"

namespace podium {

struct SourceFile {
  std::string name;
  std::string text;  // UTF-8, LF

  bool operator==(const SourceFile&) const = default;
};

struct SourceTree {
  // Nothing for a name that is not a file.
  std::function<std::optional<std::string>(const std::string& name)> read;
  // The files beside the entry.
  std::function<std::vector<std::string>()> list;
};

SourceTree tree_on_disk(const fs::path& folder);
SourceTree tree_in_memory(const std::vector<SourceFile>& files);
// The folder as it was at a git revision. Throws InputError for an unknown one.
SourceTree tree_in_git(const fs::path& folder, const std::string& revision);

// By its extension: C, C++, CUDA, PTX or Python.
bool is_source_name(const fs::path& path);

}  // namespace podium
