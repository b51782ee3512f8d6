#include "cli/setup.h"

#include <algorithm>

#include "cli/console.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/result_json.h"
#include "device/device.h"
#include "report/result_text.h"
#include "submission/own_files.h"
#include "submission/resources.h"

namespace podium::cli {
namespace {

// In test mode the inputs repeat from run to run, which suits debugging. Timed ones never do, or an
// entry could remember their answers.
constexpr std::uint64_t kPublicSeed = 42;

}  // namespace

std::vector<fs::path> search_folder(const fs::path& folder) {
  std::vector<fs::path> others;
  auto found = submissions_in(folder, &others);
  if (!others.empty()) {
    print_note(fmt::format("passing over {} with no custom_kernel or directive, such as {}",
                           count_of(others.size(), "file"), std::ranges::min(others).string()));
  }
  return found;
}

void require_suited_device(const Options& options, std::optional<DeviceKind> needed) {
  if (!needed || options.device.empty() || lower(options.device).starts_with(name_of(*needed)))
    return;
  throw UnsupportedError(
      "a .cu file runs on a GPU and a .cpp file on the CPU, so this one cannot use --device {}",
      options.device);
}

std::optional<DeviceInfo> find_device(const Options& options, std::optional<DeviceKind> needed) {
  const std::string asked = lower(options.device);
  const auto number =
      asked.starts_with("cuda:") && asked.find_first_not_of("0123456789", 5) == std::string::npos
          ? parse_number(asked.substr(5))
          : std::nullopt;
  if (!asked.empty()) {
    if (asked != "cpu" && asked != "cuda" && !number)
      throw InputError("--device is '{}'; give cpu or cuda:N", one_line(options.device, 40));
    const DeviceKind kind = asked == "cpu" ? DeviceKind::cpu : DeviceKind::cuda;
    require_suited_device(options, needed);
    needed = kind;
  }
  if (needed == DeviceKind::cpu) return describe_cpu();
  const auto gpus = list_gpus();
  if (gpus.empty()) return needed ? std::nullopt : std::optional(describe_cpu());
  if (number.value_or(0) >= static_cast<double>(gpus.size()))
    throw UnsupportedError("there is no {}; this process can see {}", asked,
                           count_of(gpus.size(), "GPU"));
  const auto named = std::ranges::find_if(
      gpus, [&](const DeviceInfo& gpu) { return is_called(gpu, options.gpu); });
  if (!number && named != gpus.end()) return *named;
  return gpus[static_cast<std::size_t>(number.value_or(0))];
}

DeviceInfo require_device(const Options& options, std::optional<DeviceKind> needed) {
  const auto device = find_device(options, needed);
  if (!device) throw UnsupportedError("this needs a GPU, and there is none ({})", why_no_gpu());
  if (device->kind == DeviceKind::cpu && options.device.empty()) {
    print_note(needed ? "running on the CPU, as .cpp files do"
                      : "there is no GPU, so running on the CPU");
  }
  return *device;
}

Mode mode_of(const Options& options) {
  return from_name<Mode>(options.mode).value_or(Mode::leaderboard);
}

Job make_job(const Options& options, const Spec& spec, Submission submission, DeviceKind device,
             Mode mode) {
  if (options.sealed)
    require_own_files(submission, {options.also_readable.begin(), options.also_readable.end()});
  if (options.strict && spec.strict_gates.empty())
    throw InputError("{} has no strict gate; leave out --strict", spec.name);
  if (options.require_witness && options.no_witness)
    throw InputError("give --require-witness or --no-witness, not both");
  Settings settings{
      .seed = options.seed.value_or(mode == Mode::test ? kPublicSeed
                                                       : random_bits() & limits::kMaxSeed),
      .seed_given = options.seed.has_value(),
      .timer = from_name<Timer>(options.timer).value_or(Timer::span),
      .strict = options.strict,
      .call_timeout_s = options.timeout_s,
      .confinement = {static_cast<std::size_t>(options.memory_gib.value_or(0) * limits::kGiB),
                      options.sealed},
      .python = options.python,
      .with_baseline = !options.no_baseline,
      .witnessing = options.require_witness ? Witnessing::required
                    : options.no_witness    ? Witnessing::off
                                            : Witnessing::where_possible};
  settings.drop_slower_than = options.drop_slower_than;
  settings.audit_budget_s = options.audit_budget_s;
  settings.with_timeline = options.with_timeline;
  for (const auto& folder : options.also_writable)
    settings.also_writable.push_back(fs::canonical(folder));
  for (const auto& folder : options.also_readable)
    settings.confinement.also_readable.push_back(fs::canonical(folder));
  if (!options.work_dir.empty())  // a Slurm task's, which holds the other candidates
    settings.confinement.also_hidden.push_back(fs::absolute(options.work_dir));
  if (!options.gpu.empty()) submission.directives.gpus = {options.gpu};
  if (options.compile_timeout_s) settings.compile_timeout_s = *options.compile_timeout_s;
  return {spec, std::move(submission), make_plan(spec, device, mode, options.suite, options.cases),
          settings};
}

Program build_showing_progress(const Job& job, const DeviceInfo& device) {
  show_progress("building " + job.submission.path.string(), 0, 0);
  Program program = build_for(job, device);
  if (!program.failure && !program.cached) print_log(diagnostics_of(program.log));
  return program;
}

void write_json(const Options& options, const Json& json) {
  if (!options.json.empty()) write_output(options.json, dump_json(json, 2) + "\n");
}

int present(const Options& options, const Result& result) {
  print_log(result.log);
  print_report(options, [&](const auto& style) { return report::result_text(result, style); });
  write_json(options, json_of(result));
  return exit_status_of(result.verdict);
}

}  // namespace podium::cli
