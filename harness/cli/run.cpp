// run and audit.
#include "cli/build.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"

#include "core/error.h"
#include "judge/evaluate.h"
#include "report/audit_report.h"
#include "report/flashinfer.h"
#include "spec/cases.h"

namespace podium::cli {
namespace {

// Makes the job time the given workloads, if any, and returns those that a trace would report.
std::vector<report::Workload> use_workloads(const Options& options, Job& job) {
  if (!options.trace.empty()) {
    if (job.plan.mode == Mode::test)
      throw InputError("a trace holds times, and test mode takes none; leave out --mode test");
    job.settings.with_errors = job.settings.keep_going = true;
  }
  if (options.workloads.empty())
    return report::workloads_of(job.spec,
                                options.trace.empty() ? std::vector<Case>() : job.plan.ranked);
  auto workloads = report::read_workloads(options.workloads, job.spec);
  std::vector<std::string> names;
  names.reserve(workloads.size());
  for (const auto& workload : workloads) names.push_back(case_name(job.spec, workload.input));
  job.plan = make_plan(job.spec, DeviceKind::cuda, job.plan.mode, options.suite, names);
  return workloads;
}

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
  const bool has_device = find_device(options, submission.device_kind()).has_value();
  Bench bench(has_device ? require_device(options, submission.device_kind())
                         : DeviceInfo{.kind = DeviceKind::cuda});
  Job job = make_job(options, spec, submission, bench.info().kind, mode_of(options));
  const auto workloads = use_workloads(options, job);
  const Result result =
      has_device ? evaluate(bench, job, build_showing_progress(job, bench.info()), show_progress)
                 : result_without_gpu(job);
  write_output(
      options.trace,
      report::traces_jsonl(result, spec, submission.title.empty() ? options.file : submission.title,
                           workloads));
  return present(options, result);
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
