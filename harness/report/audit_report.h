#pragma once

#include <string>

#include "core/json.h"
#include "judge/audit.h"
#include "judge/problem_check.h"
#include "report/table.h"

namespace podium::report {

// `run_command` is the start of a command line that runs the audited file; each failure adds its
// case and seed to it.
std::string audit_text(const Audit& audit, const std::string& run_command, const Style& style);
Json audit_json(const Audit& audit, const std::string& run_command);

std::string problem_check_text(const ProblemCheck& check, const Style& style);
Json problem_check_json(const ProblemCheck& check);

}  // namespace podium::report
