#include "cli/commands.h"
#include "cli/console.h"
#include "cli/executors.h"
#include "cli/setup.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/paths.h"
#include "device/device.h"
#include "tune/tuning_report.h"

namespace podium::cli {
namespace {

struct TuneFlags {
  double budget_s = 600;
};

Options stage_options(Options options, const tune::Stage& stage) {
  options.no_baseline = options.no_witness = true;
  options.brief = stage.screening;
  options.resume = options.resume && stage.screening;
  if (!stage.screening) options.seed.reset();
  if (!options.timeout_s) options.timeout_s = stage.call_timeout_s;
  return options;
}

tune::Executor stage_executor(const Options& options, const std::string& identity) {
  return [&options, identity](const tune::Stage& stage, const auto& next, const auto& done) {
    const Options staged = stage_options(options, stage);
    const auto job_for = job_maker(staged);
    const auto next_job = [&]() -> std::optional<Job> {
      auto submission = next();
      if (!submission) return std::nullopt;
      return job_for(std::move(*submission));
    };
    execute(staged, {next_job, done}, sha256(identity + stage.name),
            [&](const std::string& what, std::size_t, std::size_t) {
              show_progress(stage.name + "; " + what, 0, 0);
            });
  };
}

int tune_command(const Options& options, const TuneFlags& own) {
  const Stopwatch clock;
  const Submission submission = load_submission(options.file);
  if (submission.directives.parameters.empty()) {
    throw InputError(
        R"({} declares nothing to tune; add a line such as "{}!PODIUM tune STAGES 3 4 5")",
        options.file, submission.language == Language::python ? "#" : "//");
  }
  const fs::path output = options.output == "-" ? options.file : options.output;
  if (options.output != "-") tune::require_fit_output(submission, output);
  if (fs::weakly_canonical(fs::absolute(output)) ==
      fs::weakly_canonical(fs::current_path() / options.json))
    throw InputError("-o and --json both name {}; write to two files", options.json);
  const auto warnings = tune::unheeded_parameters(submission);
  for (const auto& warning : warnings) print_note(warning);

  auto settings = judging_arguments(options);
  settings.insert(settings.end(), {options.partition, options.gres});
  const std::string settings_hash = sha256_of_parts(settings);
  const tune::Setup setup{
      .job = job_maker(options)(submission),
      .output = output,
      .budget_s = own.budget_s,
      .journal_folder = paths::data() / "tuning",
      .settings_hash = settings_hash,
      .resume = options.resume,
      .execute = stage_executor(options, settings_hash + submission.build_hash),
      .local_device = [&] { return find_device(options, std::nullopt).value_or(describe_cpu()); },
      .seconds = [&] { return clock.seconds(); },
      .progress = show_progress,
      .screened =
          [](const tune::Tuning& so_far, const tune::Variant& variant) {
            print_diagnostic(tune::screened_text(so_far, variant, {}));
          }};
  if (setup.job.plan.ranked.empty())
    throw InputError("--case picks only tests, which are not timed; pick a ranked case");

  tune::Tuning tuning = tune::tune(setup);
  tuning.warnings.insert(tuning.warnings.begin(), warnings.begin(), warnings.end());
  print_log(tuning.log);
  if (tuning.entry) write_output(options.output, tuning.entry->files[0].bytes);
  const double duration_s = clock.seconds();
  print_report(options,
               [&](const auto& style) { return tune::tuning_text(tuning, duration_s, style); });
  write_json(options, tune::tuning_json(tuning, duration_s));
  return exit_status_of(tuning.result.verdict);
}

}  // namespace

void declare_tune(Commands& commands) {
  auto [flags, own] = commands.add(
      "tune", "Find each case's best parameters, and write an entry that uses them", tune_command);
  Options& options = flags.options;
  flags.file("An entry with \"tune\" directives").judging().timer().executor();
  flags.output("Where to write the tuned entry").required();
  flags.option("--budget", own.budget_s, "SECONDS", "The time for all of it; 600 by default")
      .seconds();
  flags.flag("--resume", options.resume, "Take the variants that an earlier tuning screened");
  flags.option("-j,--jobs", options.jobs, "N", "Compilers to run at once").whole_number(1, 1024);
  flags.option("--per-task", options.per_task, "N", "Variants for each Slurm task; 8 by default")
      .whole_number(1, 1e6);
}

}  // namespace podium::cli
