#include "cli/executors.h"

#include <sched.h>

#include <algorithm>

#include "batch/slurm.h"
#include "catalog/copy.h"
#include "cli/commands.h"
#include "cli/setup.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/paths.h"
#include "device/device.h"
#include "process/file_lock.h"

namespace podium::cli {
namespace {

// Enough to tell candidates a few per cent apart.
constexpr stats::StopRule kBriefRule{.max_warmups = 2,
                                     .warmup_s = 0.05,
                                     .settled_samples = 10,
                                     .max_samples = 20,
                                     .precision = 0.02,
                                     .time_cap_s = 0.05};

std::vector<DeviceInfo> gpus_for(const Options& options) {
  const auto chosen = find_device(options, std::nullopt);
  if (!chosen || chosen->kind == DeviceKind::cpu) return {};
  if (options.device.find(':') != std::string::npos) return {*chosen};
  auto gpus = list_gpus();
  std::erase_if(gpus, [&](const DeviceInfo& gpu) { return !is_called(gpu, options.gpu); });
  return gpus.empty() ? std::vector{*chosen} : gpus;
}

// Those that we may use, which under Slurm or taskset are not all of the machine's.
int usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void execute_locally(const Options& options, const batch::Work& work) {
  const auto gpus = gpus_for(options);
  batch::run_locally(
      work, gpus,
      options.jobs.value_or(std::max(1, usable_cores() - 2 * static_cast<int>(gpus.size()))));
}

void execute_on_slurm(const Options& options, const batch::Work& work, const std::string& identity,
                      const Progress& progress) {
  const fs::path parent =
      options.work_dir.empty() ? paths::data() / "slurm" : fs::absolute(options.work_dir);
  const batch::Spool spool(parent / ("podium-" + identity.substr(0, 16)));
  make_directories(spool.folder());
  const FileLock lock(spool.folder() / "lock",
                      [&] { progress("waiting for the same batch, started earlier", 0, 0); });
  if (!options.resume) fs::remove_all(spool.folder() / "results");
  make_directories(spool.folder());

  Options forwarded = options;
  const Spec named = options.spec.empty() && options.problem.empty() ? Spec() : named_spec(options);
  if (!named.origin.path.empty()) {
    forwarded.spec = forwarded.workloads = "";
    forwarded.problem = spool.folder() / "problem";
    copy_problem(named, named.name, forwarded.problem);
  } else if (!options.spec.empty()) {
    forwarded.spec = spool.folder() / "problem.json";
    write_file(forwarded.spec, read_file(options.spec, limits::kSpecBytes));
  }
  batch::SlurmOptions slurm{options.partition,
                            options.gres,
                            options.sbatch_options,
                            options.per_task,
                            {paths::executable(), "slurm-task"}};
  std::ranges::copy(judging_arguments(forwarded), std::back_inserter(slurm.task_command));
  slurm.task_command.insert(slurm.task_command.end(), {"--work-dir", spool.folder()});
  bool keep_logs = false;
  const auto done = [&](const Job& job, const Result& result) {
    keep_logs = keep_logs || result.verdict == Verdict::harness_error;
    work.done(job, result);
  };
  batch::run_on_slurm({work.next, done}, job_maker(options), spool, slurm, progress);
  std::error_code still_in_use;
  if (!keep_logs) fs::remove_all(spool.folder(), still_in_use);
}

}  // namespace

std::function<Job(Submission)> job_maker(const Options& options) {
  // Where a Python entry runs is for the node to say; a login node only checks the job.
  const bool gpu_by_default = options.executor == "slurm" ? options.device != "cpu"
                                                          : !gpus_for(options).empty() ||
                                                                options.device.starts_with("cuda");
  const std::optional<Spec> fixed = options.spec.empty() && options.problem.empty()
                                        ? std::nullopt
                                        : std::optional(named_spec(options));
  return [&options, gpu_by_default, fixed](Submission submission) {
    require_suited_device(options, submission.device_kind());
    const DeviceKind kind =
        submission.device_kind().value_or(gpu_by_default ? DeviceKind::cuda : DeviceKind::cpu);
    Spec spec = fixed ? *fixed : spec_for(options, submission);
    if (submission.is_native()) complete_header(options, spec);
    try {
      Job job = make_job(options, spec, std::move(submission), kind, mode_of(options));
      if (options.brief) job.settings.stop_rule = kBriefRule;
      return job;
    } catch (const InputError& error) {
      throw UsageError("{}", error.what());
    }
  };
}

std::vector<std::string> judging_arguments(const Options& options) {
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.push_back(fmt::format("{}={}", flag, value));
  };
  const auto text = [](const auto& number) { return number ? fmt::format("{}", *number) : ""; };
  add("--problem", options.problem);
  add("--spec", options.spec);
  add("--workloads", options.workloads.empty() ? "" : fs::absolute(options.workloads).string());
  add("--suite", options.suite);
  for (const auto& selector : options.cases) add("--case", selector);
  add("--mode", options.mode);
  add("--device", options.device);
  add("--timer", options.timer);
  add("--seed", text(options.seed));
  add("--timeout", text(options.timeout_s));
  add("--compile-timeout", text(options.compile_timeout_s));
  add("--memory-limit", text(options.memory_gib));
  add("--drop-slower-than", text(options.drop_slower_than));
  add("--python", options.python.find('/') == std::string::npos
                      ? options.python
                      : fs::absolute(options.python).string());
  for (const auto& folder : options.also_writable) add("--allow-write", fs::absolute(folder));
  for (const auto& folder : options.also_readable) add("--allow-read", fs::absolute(folder));
  add("--audit", text(options.audit_budget_s));
  if (options.with_timeline) words.emplace_back("--timeline");
  if (options.brief) words.emplace_back("--brief");
  if (options.require_witness) words.emplace_back("--require-witness");
  if (options.no_witness) words.emplace_back("--no-witness");
  if (options.sealed) words.emplace_back("--sealed");
  if (options.strict) words.emplace_back("--strict");
  if (options.no_baseline) words.emplace_back("--no-baseline");
  return words;
}

std::vector<std::string> executor_arguments(const Options& options) {
  std::vector<std::string> words{"--executor=" + options.executor};
  if (!options.partition.empty()) words.push_back("--partition=" + options.partition);
  if (!options.gres.empty()) words.push_back("--gres=" + options.gres);
  if (!options.work_dir.empty()) words.push_back("--work-dir=" + options.work_dir);
  for (const auto& option : options.sbatch_options) words.push_back("--sbatch=" + option);
  return words;
}

void execute(const Options& options, const batch::Work& work, const std::string& identity,
             const Progress& progress) {
  if (options.executor == "slurm") return execute_on_slurm(options, work, identity, progress);
  execute_locally(options, work);
}

static int slurm_task_command(const Options& options) {
  const auto index = parse_number(environment_value("SLURM_ARRAY_TASK_ID").value_or(""));
  if (!index) throw InputError("this command is for the tasks of podium batch --executor slurm");
  const batch::Spool spool(options.work_dir);
  auto ids = spool.task(options.name, static_cast<std::size_t>(*index));
  const auto job_for = job_maker(options);
  const auto next = [&]() -> std::optional<Job> {
    while (!ids.empty()) {
      const std::string id = ids.back();
      ids.pop_back();
      if (spool.is_waiting(id)) return job_for(spool.submission(id));
    }
    return std::nullopt;
  };
  execute_locally(options, {next, [&](const Job& job, const Result& result) {
                              spool.put_result(batch::Spool::id_of(job), result);
                            }});
  return exit_status::kPassed;
}

void declare_slurm_task(Commands& commands) {
  auto task = commands.add("slurm-task", "One task of a Slurm batch", slurm_task_command);
  task.hidden().judging().mode().timer().witness().executor().dropping();
  task.option("--audit", task.options.audit_budget_s, "SECONDS", "").seconds();
  task.flag("--timeline", task.options.with_timeline, "");
  task.flag("--brief", task.options.brief, "");
  task.option("ARRAY", task.options.name, "", "").required();
}

}  // namespace podium::cli
