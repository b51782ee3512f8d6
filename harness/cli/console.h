// Standard output holds the result; progress and diagnostics go to standard error.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/options.h"
#include "report/table.h"

namespace podium::cli {

// A line that rewrites itself on a terminal; elsewhere, a line every few seconds of long work.
void show_progress(const std::string& what, std::size_t done, std::size_t total);

void print_diagnostic(std::string_view text);
void print_note(std::string_view text);
void print_error(std::string_view text);
// A compiler's or a submission's own output, made harmless. Nothing for an empty log.
void print_log(std::string_view log);

// The report for people. It goes to standard error where JSON has taken standard output.
void print_report(const Options& options,
                  const std::function<std::string(const report::Style&)>& text);
// Writes to a file, or to standard output for "-". Does nothing for an empty name.
void write_output(const std::string& name, std::string_view content);

}  // namespace podium::cli
