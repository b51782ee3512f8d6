// One function per command. Each returns the exit status.
#pragma once

#include "cli/options.h"

namespace podium::cli {

int list_command(const Options& options);
int show_command(const Options& options);
int new_command(const Options& options);
int doctor_command(const Options& options);
int build_command(const Options& options);
int pack_command(const Options& options);
int run_command(const Options& options);
int audit_command(const Options& options);
int check_problem_command(const Options& options);
int eval_command(const Options& options);

}  // namespace podium::cli
