#pragma once

#include <string>

#include "core/json.h"
#include "report/table.h"
#include "spec/spec.h"

namespace podium::report {

// A problem's whole contract.
std::string problem_text(const Spec& spec, const Style& style);
Json problem_json(const Spec& spec);

}  // namespace podium::report
