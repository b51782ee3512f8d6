#pragma once

#include <string>

#include "core/json.h"
#include "judge/compare.h"
#include "report/table.h"

namespace podium::report {

std::string comparison_text(const Comparison& comparison, const Style& style);
std::string comparison_markdown(const Comparison& comparison);
std::string comparison_junit(const Comparison& comparison);
Json comparison_json(const Comparison& comparison);

}  // namespace podium::report
