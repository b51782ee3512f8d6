// Users' words stay words in every format.
#pragma once

#include <string>
#include <string_view>

namespace podium::report {

// For the text and the attributes of HTML, SVG and XML.
std::string escape_xml(std::string_view text);
// One line that makes no link, image, tag, mention or table cell.
std::string escape_markdown(std::string_view text);

}  // namespace podium::report
