// list, show, new and check-problem.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/paths.h"
#include "report/audit_report.h"
#include "report/problem_text.h"
#include "spec/catalog.h"
#include "submission/header.h"

namespace podium::cli {

int list_command(const Options& options) {
  report::Table table({"problem", "what it is", "also called"});
  Json problems = Json::array();
  for (const Spec& spec : Catalog::installed().problems()) {
    table.add({spec.name, spec.title, join(spec.aliases)});
    problems.push_back({{"name", spec.name},
                        {"version", spec.version},
                        {"title", spec.title},
                        {"aliases", spec.aliases}});
  }
  print_report(options, [&](const auto& style) { return table.text(style); });
  write_json(options, {{"schema", 1}, {"problems", problems}});
  return exit_status::kPassed;
}

int show_command(const Options& options) {
  const Spec spec = named_spec(options);
  print_report(options, [&](const auto& style) {
    return options.header ? generate_header(spec) : report::problem_text(spec, style);
  });
  write_json(options, report::problem_json(spec));
  return exit_status::kPassed;
}

int new_command(const Options& options) {
  const Spec spec = named_spec(options);
  const fs::path file = options.file;
  const fs::path starter =
      paths::resources() / "kernels" / spec.name / ("starter" + lower(file.extension().string()));
  if (!fs::is_regular_file(starter))
    throw InputError(
        "there is no starter for {}; end the name in .cu for a GPU, .cpp for the CPU or .py for "
        "PyTorch",
        file.string());
  if (fs::exists(fs::symlink_status(file)))
    throw InputError("{} already exists; choose another name", file.string());
  if (file.has_parent_path()) make_directories(file.parent_path());
  write_file(file, read_file(starter, limits::kSourceBytes));
  print_note(fmt::format("wrote {}; try: podium run {} --mode test", file.string(),
                         shell_quote(file.string())));
  return exit_status::kPassed;
}

int check_problem_command(const Options& options) {
  const Spec spec = named_spec(options);
  Bench bench(require_device(options, std::nullopt));
  const DeviceKind kind = bench.info().kind;
  const ProblemCheck check = check_problem(
      bench, baseline_job(make_job(options, spec, {}, kind, Mode::benchmark), kind), show_progress);
  print_log(check.result.log);
  print_report(options,
               [&](const auto& style) { return report::problem_check_text(check, style); });
  write_json(options, report::problem_check_json(check));
  return exit_status_of(check.result.verdict);
}

}  // namespace podium::cli
