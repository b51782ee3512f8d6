#pragma once

#include <string>

#include "core/result.h"
#include "report/table.h"

namespace podium::report {

// The tables of cases, then warnings, with the verdict and score last.
std::string result_text(const Result& result, const Style& style);

// Its parts, for the other reports.
std::string heading_text(const Result& result, const Style& style);
std::string warnings_text(const Result& result, const Style& style);
// One word in capitals, then `detail` for a pass or the message for anything else.
std::string verdict_text(const Result& result, const std::string& detail, const Style& style);
Cell verdict_cell(Verdict verdict);
// "wrong_answer" as "WRONG ANSWER".
std::string shouted(std::string name);

}  // namespace podium::report
