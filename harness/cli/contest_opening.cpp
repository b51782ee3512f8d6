// The part of starting a contest that needs the GPUs and runs problems' code, and so has a process
// of its own.
#include <algorithm>
#include <set>

#include "catalog/catalog.h"
#include "catalog/copy.h"
#include "catalog/load.h"
#include "cli/console.h"
#include "cli/contests.h"
#include "cli/setup.h"
#include "contest/contest_file.h"
#include "core/clock.h"
#include "core/paths.h"
#include "judge/witness.h"
#include "process/sandbox.h"
#include "process/scratch.h"
#include "report/problem_text.h"

namespace podium::cli {
namespace {

using contest::Leaderboard;

// Which of a contest's names for devices can be served, and by what.
class Devices {
 public:
  explicit Devices(const Options& options)
      : on_slurm_(options.executor == "slurm"), asked_(lower(options.device)) {
    if (on_slurm_) return;
    if (asked_ == "cuda" || asked_.empty()) {
      here_ = list_gpus();
      if (asked_.empty()) here_.push_back(describe_cpu());
    } else {
      here_ = {require_device(options, std::nullopt)};
    }
  }

  [[nodiscard]] bool serve(const std::string& name) const {
    if (on_slurm_) return asked_.empty() || (asked_ == "cpu") == (lower(name) == "cpu");
    return std::ranges::any_of(here_, [&](const DeviceInfo& device) { return fits(device, name); });
  }

  void require_witnesses(const std::vector<Leaderboard>& boards) const {
    for (const DeviceInfo& device : here_) {
      if (device.kind == DeviceKind::cpu || names_for(&device, boards).empty()) continue;
      const auto fault = guarded([&] {
        Bench bench(device);
        const FileLock reservation = bench.reserve(show_progress);
        const Witness witness(bench, Witnessing::required);
      });
      if (fault)
        throw UnsupportedError(
            "times cannot be witnessed on cuda:{}: {}. To serve without that, give --unwitnessed",
            device.index, fault->message);
    }
  }

  [[nodiscard]] Json json(const std::vector<Leaderboard>& boards) const {
    if (on_slurm_) return Json::array({{{"device", ""}, {"gpus", names_for(nullptr, boards)}}});
    Json list = Json::array();
    for (const DeviceInfo& device : here_) {
      if (const auto names = names_for(&device, boards); !names.empty()) {
        list.push_back(
            {{"device",
              device.kind == DeviceKind::cpu ? "cpu" : fmt::format("cuda:{}", device.index)},
             {"gpus", names}});
      }
    }
    return list;
  }

  [[nodiscard]] std::string text() const {
    std::vector<std::string> names;
    names.reserve(here_.size());
    for (const DeviceInfo& device : here_)
      names.push_back(device.kind == DeviceKind::cpu ? "CPU" : device.name);
    return names.empty() ? "none that --device allows" : join(names);
  }

 private:
  static bool fits(const DeviceInfo& device, const std::string& name) {
    return (device.kind == DeviceKind::cpu) == (lower(name) == "cpu") && is_called(device, name);
  }

  static std::set<std::string> names_for(const DeviceInfo* device,
                                         const std::vector<Leaderboard>& boards) {
    std::set<std::string> names;
    for (const Leaderboard& board : boards) {
      if (!device || fits(*device, board.gpu)) names.insert(board.gpu);
    }
    return names;
  }

  bool on_slurm_;
  std::string asked_;
  std::vector<DeviceInfo> here_;
};

void require_seal() {
  const auto fault = guarded([] {
    const Scratch scratch;
    const ConfinedChild child({{"true"}},
                              {.scratch = scratch.path(), .confinement = {.sealed = true}});
  });
  if (fault)
    throw UnsupportedError(
        "entries cannot be sealed here: {}. To serve without that, give --unsealed",
        fault->message);
}

// Entries are judged against a copy, so that editing the original changes nothing until the next
// start, and so that Slurm's nodes can see it.
Leaderboard leaderboard_for(const Options& options, const contest::ListedProblem& listed) {
  Spec spec = listed.directory.empty() ? options.catalog().get(listed.name)
                                       : load_problem(listed.directory);
  std::vector<std::string> names = spec.aliases;
  names.insert(names.end(), {problem_name(listed.name), spec.name});
  std::string problem = spec.name;
  if (!spec.origin.path.empty()) {
    problem = paths::data() / "contests" / fmt::format("{}-{}", spec.name, spec.hash.substr(0, 16));
    if (!is_copy(problem)) copy_problem(spec, spec.name, problem);
    spec = load_problem(problem);
  }
  try {
    complete_header(options, spec);
  } catch (const UnsupportedError& error) {
    if (options.executor != "slurm") throw;  // a login node may lack what the nodes have
    print_note(
        fmt::format("{} can judge no .cu or .cpp entry, since its tensors cannot be found here: {}",
                    listed.name, error.what()));
  }
  return {.name = listed.name,
          .deadline = listed.deadline,
          .description = one_line(spec.title.empty() ? spec.description : spec.title),
          .contract = report::problem_text(spec, {}),
          .problem = problem,
          .problem_names = join(names, " "),
          .spec_hash = spec.hash};
}

void note_changes(Store& store, const Leaderboard& board) {
  if (!board.deadline) print_note(board.title() + " has no deadline");
  if (board.has_closed_by(utc_now()))
    print_note(
        fmt::format("{} takes no submissions, since its deadline has passed", board.title()));
  for (const Leaderboard& earlier : contest::leaderboards_of(store, board.contest)) {
    if (earlier.title() == board.title() && earlier.spec_hash != board.spec_hash)
      print_note(fmt::format(
          "{} has changed, so its board starts empty; podium contest rejudge fills it again",
          board.title()));
  }
}

}  // namespace

void declare_waivers(Flags& flags, Waivers& waivers) {
  flags.flag("--unsealed", waivers.unsealed, "Let entries read this machine's files");
  flags.flag("--unwitnessed", waivers.unwitnessed,
             "Do not check times against the GPU's counters; Python entries on a GPU need this");
}

int open_contest_command(const Options& options, const Waivers& waivers) {
  const contest::ContestFile file = contest::read_contest_file(options.file);
  const Devices devices(options);
  std::vector<Leaderboard> boards;
  for (const contest::ListedProblem& listed : file.problems) {
    std::optional<Leaderboard> board;
    for (const std::string& gpu : listed.gpus) {
      try {
        if (!devices.serve(gpu)) throw UnsupportedError("the devices here are {}", devices.text());
        if (!board) board = leaderboard_for(options, listed);
      } catch (const UnsupportedError& error) {
        print_note(fmt::format("leaving out {} on {}: {}", listed.name, gpu, error.what()));
        continue;
      }
      board->contest = file.name;
      board->gpu = gpu;
      board->sealed = !waivers.unsealed;
      board->witnessed = !waivers.unwitnessed && !board->is_for_cpu();
      boards.push_back(*board);
    }
  }
  if (boards.empty())
    throw UnsupportedError(
        "none of the problems of {} can be judged here; the CPU's name in gpus is CPU",
        options.file);
  // On Slurm, a node that cannot do either refuses each job instead.
  if (!waivers.unsealed && options.executor != "slurm") require_seal();
  if (!waivers.unwitnessed) devices.require_witnesses(boards);

  Store store;
  for (const Leaderboard& board : boards) note_changes(store, board);
  store.atomically([&] {
    contest::change_contest(store, file.name,
                            [&](contest::Contest& kept) { kept.description = file.description; });
    contest::serve_leaderboards(store, file.name, boards);
  });
  write_json(options, {{"name", file.name}, {"devices", devices.json(boards)}});
  return exit_status::kPassed;
}

}  // namespace podium::cli
