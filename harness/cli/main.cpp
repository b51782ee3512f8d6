#include <algorithm>
#include <exception>

#include "cli/console.h"
#include "cli/options.h"
#include "core/error.h"
#include "core/files.h"
#include "core/verdict.h"
#include "process/sandbox.h"

namespace {

using namespace podium;

// Found now, rather than after minutes of work that would then be lost.
void check_outputs(const cli::Options& options) {
  if (std::ranges::count(options.outputs(), "-") > 1)
    throw InputError("only one output can be standard output");
  auto inputs = options.paths;
  inputs.insert(inputs.end(),
                {options.file, options.spec, options.cases_file, options.workloads, options.list});
  for (const auto& name : options.outputs()) {
    if (name.empty() || name == "-") continue;
    require_writable(name);
    std::error_code ignored;
    for (const auto& input : inputs) {
      if (fs::is_regular_file(name, ignored) && fs::equivalent(name, input, ignored))
        throw InputError("{} is one of the inputs; write to another file", name);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    protect_this_process();
    cli::Options options;
    if (const auto status = cli::parse_arguments(argc, argv, options)) return *status;
    check_outputs(options);
    return options.command(options);
  } catch (const InputError& error) {
    cli::print_error(error.what());
    return exit_status::kBadInput;
  } catch (const std::exception& error) {
    cli::print_error(error.what());
    return exit_status::kCannot;
  }
}
