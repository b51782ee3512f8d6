#include <algorithm>
#include <exception>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "core/error.h"
#include "core/files.h"
#include "core/verdict.h"
#include "process/sandbox.h"
#include "submission/source_tree.h"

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
    // Which headers and candidates a run will read is not yet known.
    const bool writes_source = name == options.output && (options.command == cli::pack_command ||
                                                          options.command == cli::entry_command);
    if (!writes_source && is_source_name(name) && fs::exists(name, ignored))
      throw InputError("{} is a source file; write the report to another", name);
  }
}

void check_flags(const cli::Options& options) {
  if (options.executor != "slurm" &&
      !(options.partition.empty() && options.gres.empty() && options.sbatch_options.empty()))
    throw InputError("these options are for Slurm; add --executor slurm");
  if (!options.trace.empty() && options.no_baseline)
    throw InputError("a trace holds the baseline's times; leave out --no-baseline");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    protect_this_process();
    cli::Options options;
    if (const auto status = cli::parse_arguments(argc, argv, options)) return *status;
    check_outputs(options);
    check_flags(options);
    return options.command(options);
  } catch (const InputError& error) {
    cli::print_error(error.what());
    return exit_status::kBadInput;
  } catch (const std::exception& error) {
    cli::print_error(error.what());
    return exit_status::kCannot;
  }
}
