// submit and rejudge: judging, recorded.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "catalog/catalog.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/contests.h"
#include "cli/setup.h"
#include "core/entry_name.h"
#include "core/error.h"
#include "core/result_json.h"
#include "judge/evaluate.h"
#include "judge/without_gpu.h"
#include "report/board_text.h"
#include "report/result_text.h"
#include "store/store.h"
#include "submission/archive.h"
#include "submission/python.h"

namespace podium::cli {
namespace {

struct Named {
  std::string name;
  Submission submission;
  bool required = true;  // else it was to be judged only if this machine can
};

// Why this machine cannot run it; empty where it can.
std::string obstacle(const Options& options, const Submission& submission) {
  try {
    const auto device = find_device(options, submission.device_kind());
    if (!device) return "there is no GPU";
    if (const auto failure = choose_target(submission, *device).failure) return failure->message;
    if (!submission.is_native()) find_interpreter(options.python);
    return "";
  } catch (const UnsupportedError& error) {
    return error.what();
  }
}

// Judges each in turn. One bench per device, so that the baseline is timed once for all of them.
class Recorder {
 public:
  explicit Recorder(const Options& options) : options_(options) {}

  void judge(const Named& entry) {
    const Spec spec = spec_for(options_, entry.submission);
    const auto needed = entry.submission.device_kind();
    const auto device = find_device(options_, needed);
    const Job job = make_job(options_, spec, entry.submission,
                             device ? device->kind : DeviceKind::cuda, mode_of(options_));
    const Json files = files_json(entry.submission);
    // Later, a refusal would lose the verdicts so far.
    if (device && benches_.empty()) store.require_room(files);
    if (device && !benches_.contains(device->kind))
      benches_.try_emplace(device->kind, require_device(options_, needed));
    const Result result = device ? evaluate(benches_.at(device->kind), job,
                                            build_showing_progress(job, *device), show_progress)
                                 : result_without_gpu(job);
    results_.push_back(json_of(result));
    std::optional<Failure> unrecorded;
    if (result.verdict != Verdict::unsupported) {
      unrecorded = guarded([&] { store.add({entry.name, false, "", results_.back(), files}); });
      boards_.emplace(result.problem, result.device.name, processors_on_board(result.device));
    }
    // Only now, since printing can fail.
    print_log(result.log);
    show([&](const auto& style) { return report::result_text(result, style) + "\n"; });
    if (entry.required || result.verdict != Verdict::unsupported)
      status_ = std::max(status_, exit_status_of(result.verdict));
    if (unrecorded) complain("this run was not recorded", *unrecorded);
  }

  int finish(bool one_result) {
    write_json(options_, one_result ? results_[0] : Json{{"schema", 1}, {"results", results_}});
    std::vector<Board> boards;
    if (const auto fault = guarded([&] { boards = make_boards(store.summaries()); }))
      complain("the board cannot be shown", *fault);
    std::erase_if(boards, [&](const Board& board) {
      return !boards_.contains({board.key.problem, board.key.device, board.key.processors});
    });
    if (!boards.empty())
      show([&](const auto& style) { return report::boards_text(boards, options_.top, style); });
    write_output(options_.output, transcript_);
    const bool none_could_run = boards_.empty() && !results_.empty();
    return none_could_run ? exit_status::kCannot : status_;
  }

  Store store;

 private:
  void complain(std::string_view loss, const Failure& fault) {
    print_error(fmt::format("{}: {}", loss, fault.message));
    status_ = exit_status::kCannot;
  }

  void show(const std::function<std::string(const report::Style&)>& text) {
    print_report(options_, text);
    transcript_ += text({});
  }

  const Options& options_;
  std::map<DeviceKind, Bench> benches_;
  Json results_ = Json::array();
  std::set<std::tuple<std::string, std::string, std::int64_t>> boards_;
  std::string transcript_;
  int status_ = exit_status::kPassed;
};

void add_if_runnable(const Options& options, Named entry, std::vector<Named>& entries) {
  const std::string why = obstacle(options, entry.submission);
  entry.required = false;
  if (why.empty()) return entries.push_back(std::move(entry));
  print_note(fmt::format("leaving out {}: {}", entry.submission.path.string(), why));
}

struct SubmitFlags {
  bool no_tui = false;
  std::string server;
};

int submit_command(const Options& options, const SubmitFlags& own) {
  if (!own.server.empty()) return submit_to_server(options, own.server);
  const bool one_file = options.paths.size() == 1 && !fs::is_directory(options.paths[0]);
  if (options.mode == "profile") {
    if (!one_file) throw InputError("--mode profile takes one file");
    Options profiling = options;
    profiling.file = options.paths[0];
    return profile_command(profiling);
  }
  if (const auto fault = name_fault(options.name); fault && !options.name.empty())
    throw InputError("--name: {}", *fault);
  std::vector<Named> entries;
  for (const auto& path : options.paths) {
    if (!fs::is_directory(path)) {
      const Submission submission = load_submission(path);
      entries.push_back({default_name(submission), submission});
      continue;
    }
    const auto files = search_folder(path);
    if (files.empty()) throw InputError("there is no submission in {}", path);
    for (const auto& file : files) {
      const Submission submission = load_submission(file);
      add_if_runnable(options, {default_name(submission), submission}, entries);
    }
  }
  if (entries.empty()) throw UnsupportedError("this machine can run none of these submissions");
  for (Named& entry : entries) {
    spec_for(options,
             entry.submission);  // a mistake in the last should not surface after the first
    if (!options.name.empty())
      entry.name = entries.size() == 1 ? options.name : options.name + "/" + entry.name;
  }
  Recorder recorder(options);
  for (const Named& entry : entries) recorder.judge(entry);
  return recorder.finish(one_file);
}

struct RejudgeFlags {
  bool all = false;
};

int rejudge_command(const Options& options, const RejudgeFlags& own) {
  const std::optional<Spec> chosen = options.problem.empty() && options.spec.empty()
                                         ? std::nullopt
                                         : std::optional(named_spec(options));
  Recorder recorder(options);
  const auto runs = recorder.store.summaries(chosen ? chosen->name : "");
  // The sources that have a run under today's spec, with the problem and the device.
  std::set<std::tuple<std::string, std::string, std::string, std::int64_t>> current;
  const auto spec_of = [&](const RunSummary& run) {
    return chosen ? &*chosen : options.catalog().find(run.board.problem);
  };
  for (const RunSummary& run : runs) {
    if (run.is_attempt() && !own.all && spec_of(run) && spec_of(run)->hash == run.board.spec_hash)
      current.emplace(run.source_hash, run.board.problem, run.board.device, run.board.processors);
  }
  std::set<std::string> seen;
  std::size_t judged = 0;
  for (const RunSummary& run : runs) {
    if (run.is_audit || run.is_void() || !spec_of(run) ||
        !seen.insert(run.source_hash + run.board.problem).second)
      continue;
    const Record record = recorder.store.record(run.id);
    std::vector<Named> runnable;
    add_if_runnable(options, {run.name, submission_from(JsonView(record.files, run.name))},
                    runnable);
    for (Named& entry : runnable) {
      const DeviceInfo device =
          find_device(options, entry.submission.device_kind()).value_or(DeviceInfo{});
      if (current.contains(
              {run.source_hash, run.board.problem, device.name, processors_on_board(device)}))
        continue;
      entry.submission.directives.problem = run.board.problem;
      recorder.judge(entry);
      ++judged;
    }
  }
  print_note(fmt::format("judged {} again", count_of(judged, "stored submission")));
  return recorder.finish(false);
}

}  // namespace

void declare_submit_and_rejudge(Commands& commands) {
  auto [submit, submitting] =
      commands.add("submit", "Run submissions, record them, and show the board", submit_command);
  submit.option("FILE", submit.options.paths, "", "Submissions, or folders of them").required();
  submit.judging().mode({"profile"}).timer().witness().top();
  submit.option("--server", submitting.server, "URL", "Send it to the contest there instead");
  submit.flag("--no-tui", submitting.no_tui, "Accepted as popcorn takes it; there is no TUI");
  submit.option("--name", submit.options.name, "NAME", "Its name on the board");
  submit.option("--gpu", submit.options.gpu, "NAME", "The card that it is meant for, such as B200");
  submit.output("Also write the report to a file");

  auto [rejudge, rejudging] = commands.add(
      "rejudge", "Judge stored sources again after a spec has changed", rejudge_command);
  rejudge.spec().inputs().limits().json().timer().witness().top();
  rejudge.flag("--all", rejudging.all, "Also those that are up to date");
  rejudge.named_problem("Only this problem");
}

}  // namespace podium::cli
