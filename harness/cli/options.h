// The flags that several commands share, parsed. A command's own are beside it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace podium {
class Catalog;
}

namespace podium::cli {

struct Options {
  std::string command;
  std::function<int(const Options&)> run;

  std::string file;
  std::vector<std::string> paths;
  std::string list;
  std::string name;

  // Which problem, and which of its cases.
  std::string problem;
  std::string spec;
  std::string suite;
  std::vector<std::string> cases;
  std::string mode = "leaderboard";
  std::string cases_file;
  std::string workloads;
  mutable std::shared_ptr<const Catalog> known_problems;

  // How to judge.
  std::string device;
  std::optional<std::uint64_t> seed;
  std::string timer = "span";
  bool strict = false;
  bool no_baseline = false;
  bool require_witness = false;
  bool no_witness = false;
  std::optional<double> timeout_s;
  std::optional<double> compile_timeout_s;
  std::optional<double> memory_gib;
  std::string python;
  std::vector<std::string> also_writable;
  bool sealed = false;
  std::vector<std::string> also_readable;
  std::string gpu;
  std::optional<double> audit_budget_s;
  bool with_timeline = false;
  bool brief = false;  // few samples, for screening

  // Reports.
  std::string json;
  std::string output;
  std::string trace;
  std::string html;
  std::string markdown;
  std::string junit;
  std::size_t top = 30;

  // Where to judge.
  bool resume = false;
  std::optional<int> jobs;
  std::optional<double> drop_slower_than;
  std::string executor = "local";
  std::string partition;
  std::string gres;
  std::vector<std::string> sbatch_options;
  std::size_t per_task = 8;
  std::string work_dir;

  // Read on first use.
  [[nodiscard]] const Catalog& catalog() const;

  // Where results are to be written; "-" is standard output.
  [[nodiscard]] std::vector<std::string> outputs() const {
    return {json, output, trace, html, markdown, junit};
  }
};

// Returns the exit status where there is nothing more to do: after help, or bad usage. After bad
// usage, `options` names the reports that were asked for, and `paths` holds every other word.
std::optional<int> parse_arguments(int argc, char** argv, Options& options);

}  // namespace podium::cli
