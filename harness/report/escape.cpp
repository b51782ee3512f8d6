#include "report/escape.h"

#include <fmt/format.h>

#include "core/text.h"

namespace podium::report {

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

// GitHub finds mentions, references and addresses after escapes are resolved, so those are broken
// up with a word joiner, which is invisible.
std::string escape_markdown(std::string_view text) {
  const std::string line = one_line(text);
  std::string escaped;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string_view so_far(line.data(), i + 1);
    if (std::string_view("\\`*_[]<>|~&$!#").find(line[i]) != std::string_view::npos)
      escaped += '\\';
    escaped += line[i];
    if (line[i] == '@' || line[i] == '#' || so_far.ends_with(":/") || so_far.ends_with("www"))
      escaped += "&#8288;";
  }
  return escaped;
}

}  // namespace podium::report
