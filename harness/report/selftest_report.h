#pragma once

#include <string>

#include "core/json.h"
#include "judge/selftest.h"
#include "report/table.h"

namespace podium::report {

// A row for each problem's check and for each kernel, with the verdict last.
std::string selftest_text(const Selftest& selftest, const Style& style);
// A report that is not `complete` does not pass.
Json selftest_json(const Selftest& selftest, bool complete);

}  // namespace podium::report
