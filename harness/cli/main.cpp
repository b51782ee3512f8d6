#include <exception>

#include "cli/console.h"
#include "cli/options.h"
#include "core/error.h"
#include "core/files.h"
#include "core/verdict.h"
#include "process/sandbox.h"

int main(int argc, char** argv) {
  using namespace podium;
  try {
    protect_this_process();
    cli::Options options;
    if (const auto status = cli::parse_arguments(argc, argv, options)) return *status;
    // Found now, rather than after minutes of work that would then be lost.
    for (const auto* name : {&options.json, &options.output, &options.trace}) {
      if (name->empty() || *name == "-") continue;
      require_writable(*name);
      std::error_code ignored;
      if (fs::equivalent(*name, options.file, ignored))
        throw InputError("{} is the submission itself; write to another file", *name);
    }
    return options.command(options);
  } catch (const InputError& error) {
    cli::print_error(error.what());
    return exit_status::kBadInput;
  } catch (const std::exception& error) {
    cli::print_error(error.what());
    return exit_status::kCannot;
  }
}
