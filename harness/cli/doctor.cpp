// doctor: what this machine can do, found by trying.
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "core/error.h"
#include "core/paths.h"
#include "core/result_json.h"
#include "device/health.h"
#include "judge/witness.h"
#include "judge/worker_process.h"
#include "store/store.h"
#include "submission/cutlass.h"
#include "submission/python.h"
#include "submission/toolchain.h"

namespace podium::cli {
namespace {

std::string gpu_timer(const DeviceInfo& gpu) {
  // With nothing to load, a worker still reports its clock first.
  const Job job;
  Program program;
  program.worker.arguments = {paths::helper("podium-worker"), "/dev/null", "", ""};
  WorkerProcess worker(job, program, gpu);
  worker.load();
  if (worker.clock().timer != Timer::span)
    throw UnsupportedError("events only: {}", worker.clock().note);
  return "span and events";
}

std::string gpu_witness(const DeviceInfo& gpu) {
  Bench bench(gpu);
  const FileLock reservation = bench.reserve(show_progress);
  const Witness witness(bench, Witnessing::required);
  return "the GPU's counters can be read";
}

std::string containment() {
  const Scratch scratch;
  const ConfinedChild child({{"true"}}, {.scratch = scratch.path()});
  return join(child.measures());
}

std::string writable(const fs::path& folder) {
  make_directories(folder);
  require_writable(folder / "probe");
  return folder;
}

int doctor_command(const Options& options) {
  report::Table table({"part", "state", "detail"});
  Json checks = Json::array();
  bool usable = true;
  const auto check = [&](const std::string& name, bool essential,
                         const std::function<std::string()>& probe) {
    std::string detail;
    bool ok = true;
    try {
      detail = probe();
    } catch (const Error& error) {
      detail = error.what();
      ok = false;
    }
    usable = usable && (ok || !essential);
    table.add({name,
               ok ? report::Cell("ok", report::Tone::good)
                  : report::Cell("missing", essential ? report::Tone::bad : report::Tone::notice),
               detail});
    checks.push_back({{"name", name}, {"ok", ok}, {"detail", detail}});
    return ok;
  };

  const DeviceInfo cpu = describe_cpu();
  const auto gpus = list_gpus();
  Json devices = Json::array({json_of(cpu)});
  check("cpu", true,
        [&] { return fmt::format("{}, {}", cpu.name, count_of(cpu.processors, "thread")); });
  if (gpus.empty())
    check("gpu", false, []() -> std::string {
      throw UnsupportedError("{}; .cu files are compiled but not run", why_no_gpu());
    });
  for (const DeviceInfo& gpu : gpus) {
    const std::string name = fmt::format("cuda:{}", gpu.index);
    devices.push_back(json_of(gpu));
    const bool opens = check(name, false, [&] {
      open_device(gpu);
      return fmt::format("{}, {}, {} SMs, {}, driver {}", gpu.name,
                         architecture_for(gpu.compute_capability), gpu.processors,
                         format_bytes(gpu.memory_bytes),
                         read_health(gpu).value_or(Health{"unknown"}).driver);
    });
    if (!opens) continue;
    check(name + " timers", false, [&] { return gpu_timer(gpu); });
    check(name + " witness", false, [&] { return gpu_witness(gpu); });
  }
  check("c++ compiler", true, [] { return host_compiler().version; });
  check("nvcc", false, [] { return cuda_compiler().version; });
  check("cutlass", false, [] { return find_cutlass().version; });
  check("python", false, [&] {
    const Interpreter python = find_interpreter(options.python);
    return fmt::format("{}: Python {}, PyTorch {}", python.program.string(), python.version,
                       python.torch_version);
  });
  for (const char* tool : {"ncu", "compute-sanitizer"})
    check(tool, false, [&] { return cuda_tool(tool).string(); });
  check("containment", true, containment);
  check("problems", true, [] { return (paths::resources() / "problems").string(); });
  check("store", false, [] {
    return count_of(Store().summaries().size(), "record") + " in " + Store::usual_path().string();
  });
  check("cache", true, [] { return writable(paths::cache()); });
  print_report(options, [&](const auto& style) { return table.text(style); });
  write_json(options, {{"schema", 1}, {"devices", devices}, {"checks", checks}});
  return usable ? exit_status::kPassed : exit_status::kCannot;
}

}  // namespace

void declare_doctor(Commands& commands) {
  commands.add("doctor", "Say what this machine can do", doctor_command).json();
}

}  // namespace podium::cli
