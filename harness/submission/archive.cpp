#include "submission/archive.h"

#include "core/text.h"

namespace podium {

Json files_json(const Submission& submission) {
  Json files = Json::array();
  for (const auto& file : submission.files)
    files.push_back({{"name", file.name}, {"text", file.text}});
  return files;
}

Submission submission_from(const JsonView& files, const fs::path& folder) {
  std::vector<SourceFile> sources;
  for (const auto& file : files.items())
    sources.push_back({file["name"].string(), file["text"].string()});
  if (sources.empty()) files.fail("there is no file");
  return load_submission(folder / sources[0].name, tree_in_memory(sources));
}

std::string default_name(const Submission& submission) {
  if (!submission.title.empty() && lower(submission.title) != "baseline") return submission.title;
  const fs::path path = fs::absolute(submission.path).lexically_normal();
  // Contests have every entry use one of these names.
  const bool is_generic = path.stem() == "submission" || path.stem() == "main";
  return is_generic ? path.parent_path().filename() / path.filename() : path.filename();
}

}  // namespace podium
