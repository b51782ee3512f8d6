// run and audit.
#include "cli/build.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "core/result_json.h"
#include "judge/evaluate.h"
#include "report/audit_report.h"
#include "report/result_text.h"

namespace podium::cli {
namespace {

// A run of the same file under the same rules, without its cases.
std::string run_command_line(const Options& options, const Job& job) {
  const std::string file = options.file.starts_with('-') ? "./" + options.file : options.file;
  std::string line = "podium run " + shell_quote(file);
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) line += fmt::format(" {} {}", flag, shell_quote(value));
  };
  add("--problem", options.problem);
  add("--spec", options.spec);
  add("--device", options.device);
  add("--python", options.python);
  add("--timeout", options.timeout_s ? fmt::format("{}", *options.timeout_s) : "");
  add("--memory-limit", options.memory_gib ? fmt::format("{}", *options.memory_gib) : "");
  return job.settings.strict ? line + " --strict" : line;
}

}  // namespace

int run_command(const Options& options) {
  const Submission submission = load_submission(options.file);
  const Spec spec = spec_for(options, submission);
  Result result;
  if (find_device(options, submission.device_kind())) {
    Bench bench(require_device(options, submission.device_kind()));
    const Job job = make_job(options, spec, submission, bench.info().kind, mode_of(options));
    result = evaluate(bench, job, build_showing_progress(job, bench.info()), show_progress);
  } else {
    result =
        result_without_gpu(make_job(options, spec, submission, DeviceKind::cuda, mode_of(options)));
  }
  print_log(result.log);
  print_report(options, [&](const auto& style) { return report::result_text(result, style); });
  write_json(options, json_of(result));
  return exit_status_of(result.verdict);
}

int audit_command(const Options& options) {
  const Submission submission = load_submission(options.file);
  const Spec spec = spec_for(options, submission);
  Bench bench(require_device(options, submission.device_kind()));
  const Job job = make_job(options, spec, submission, bench.info().kind, Mode::leaderboard);
  const Audit found =
      audit(bench, job, build_showing_progress(job, bench.info()), options.budget_s, show_progress);
  const std::string command = run_command_line(options, job);
  print_log(found.result.log);
  print_report(options,
               [&](const auto& style) { return report::audit_text(found, command, style); });
  write_json(options, report::audit_json(found, command));
  return exit_status_of(found.result.verdict);
}

}  // namespace podium::cli
