// selftest: every shipped problem and kernel on one device, as one report.
#include "catalog/catalog.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "core/error.h"
#include "report/selftest_report.h"

namespace podium::cli {
namespace {

int selftest_command(const Options& options) {
  Bench bench(require_device(options, std::nullopt));
  std::vector<Job> jobs;
  for (const auto& name : options.problem.empty() ? options.catalog().built_in_names()
                                                  : std::vector{options.problem}) {
    const Spec& spec = options.catalog().get(name);
    if (spec.form != Form::built_in)
      throw InputError("{} is not built in; try podium check-problem {}", spec.name, spec.name);
    jobs.push_back(make_job(options, spec, {}, bench.info().kind, mode_of(options)));
  }
  if (jobs.empty()) throw HarnessError("no problem is installed, so there is nothing to try");
  const std::string file = options.json.empty() ? "podium-selftest.json" : options.json;
  Selftest selftest{bench.info()};
  const auto save = [&](bool complete) {
    write_output(file, dump_json(report::selftest_json(selftest, complete), 2) + "\n");
  };
  for (const Job& job : jobs) {
    // A GPU that hangs, or an owner who gives up, still leaves what was found so far.
    if (file != "-") save(false);
    selftest.problems.push_back(try_problem(bench, job, show_progress));
  }
  save(true);
  if (file != "-") print_note("the report is in " + file);
  print_report(options, [&](const auto& style) { return report::selftest_text(selftest, style); });
  return exit_status_of(selftest.outcome().verdict);
}

}  // namespace

void declare_selftest(Commands& commands) {
  auto selftest =
      commands.add("selftest", "Try every shipped problem and kernel; writes podium-selftest.json",
                   selftest_command);
  selftest.json_by_default("podium-selftest.json")
      .suite()
      .device()
      .limits()
      .mode()
      .timer()
      .witness();
  selftest.named_problem("Only this problem");
}

}  // namespace podium::cli
