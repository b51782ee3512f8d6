// The groups of flags that several commands share.
#include "cli/flags.h"
#include "core/limits.h"
#include "core/result.h"

namespace podium::cli {

Flags& Flags::file(const char* description) {
  option("FILE", options.file, "", description).required();
  return *this;
}

Flag Flags::named_problem(const char* description) {
  return option("PROBLEM", options.problem, "", description);
}

Flag Flags::output(const char* description) {
  return option("-o,--output", options.output, "FILE", description);
}

Flags& Flags::json() {
  option("--json", options.json, "FILE", "Write the result as JSON; - is standard output");
  return *this;
}

Flags& Flags::top() {
  option("--top", options.top, "N", "How many rows to print; 30 by default").whole_number(1, 1e9);
  return *this;
}

Flags& Flags::workloads() {
  option("--workloads", options.workloads, "FILE",
         "The cases of a FlashInfer-Bench or SOL-ExecBench definition");
  return *this;
}

Flags& Flags::spec() {
  option("--spec", options.spec, "FILE", "A problem.json to use instead of the shipped one");
  return workloads();
}

Flags& Flags::problem() {
  option("--problem,--leaderboard", options.problem, "NAME|PATH",
         "The problem, where the file does not name it");
  return spec();
}

Flags& Flags::suite() {
  option("--suite", options.suite, "NAME", "full (the default on a GPU) or small (on a CPU)");
  return *this;
}

Flags& Flags::cases() {
  suite().option("--case", options.cases, "KEY=VALUE,...",
                 "Only matching cases, or a case of your own; may be repeated");
  return inputs();
}

Flags& Flags::mode(const std::vector<std::string>& more_modes) {
  auto modes = all_names<Mode>();
  modes.insert(modes.end(), more_modes.begin(), more_modes.end());
  option("--mode", options.mode, "",
         "Tests, ranked cases, or both under a secret seed (the default)")
      .one_of(modes);
  return flag("--no-baseline", options.no_baseline, "Do not time the baseline");
}

Flags& Flags::python() {
  option("--python", options.python, "PROGRAM", "The interpreter for Python entries and problems");
  return *this;
}

Flags& Flags::device() {
  option("--device", options.device, "cpu|cuda:N", "Where to run");
  return *this;
}

Flags& Flags::inputs() {
  option("--seed", options.seed, "N", "Replay the inputs of an earlier run")
      .whole_number(0, limits::kMaxSeed);
  return device().flag("--strict", options.strict,
                       "Demand true fp32 accuracy, where the problem has such a gate");
}

Flags& Flags::limits() {
  python();
  option("--allow-write", options.also_writable, "FOLDER",
         "Another folder that the submission may write; may be repeated")
      .existing_folder();
  flag("--sealed", options.sealed,
       "Let the entry and its compiler read only the system, the toolchain and its own files");
  option("--allow-read", options.also_readable, "FOLDER",
         "Another folder that a sealed entry may read; may be repeated")
      .existing_path();
  option("--timeout", options.timeout_s, "SECONDS", "The deadline for one call").seconds();
  option("--compile-timeout", options.compile_timeout_s, "SECONDS",
         "The deadline for compiling, and for a Python entry's import and first calls")
      .seconds();
  option("--memory-limit", options.memory_gib, "GIB",
         "The worker's host memory; half the machine's by default")
      .number(0.05, 1e6);
  return *this;
}

Flags& Flags::timer() {
  option("--timer", options.timer, "",
         "span: first start to last end on the GPU; events: with launch cost")
      .one_of({"span", "events"});
  return *this;
}

Flags& Flags::witness() {
  flag("--no-witness", options.no_witness, "Do not check times against the GPU's own counters");
  return flag("--require-witness", options.require_witness,
              "Give no time that was not checked against them");
}

Flags& Flags::executor() {
  option("--executor", options.executor, "", "Here, or as Slurm jobs").one_of({"local", "slurm"});
  option("--partition", options.partition, "NAME", "Slurm's partition");
  option("--gres", options.gres, "GRES", "Such as gpu:b200:1; gpu:1 for .cu files by default");
  option("--sbatch", options.sbatch_options, "OPTION",
         "Another option for sbatch, as --sbatch=--time=30; may be repeated");
  option("--work-dir", options.work_dir, "FOLDER",
         "A folder that Slurm's nodes share; Podium's data folder by default");
  return *this;
}

Flags& Flags::dropping() {
  option("--drop-slower-than", options.drop_slower_than, "FACTOR",
         "Stop timing a candidate once a case takes this many times the baseline's time")
      .number(1, 1e9);
  return *this;
}

}  // namespace podium::cli
