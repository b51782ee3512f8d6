// eval: KernelBot's evaluator protocol.
#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/setup.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/paths.h"
#include "core/result_json.h"
#include "judge/evaluate.h"
#include "spec/cases.h"
#include "stats/summary.h"

namespace podium::cli {
namespace {

constexpr int kNoDescriptor = 111;
constexpr int kFailed = 112;
constexpr int kBadCase = 113;

struct Line {
  std::string text;
  Case input;
};

std::optional<int> result_descriptor() {
  const double fd = parse_number(trim(environment_value("POPCORN_FD").value_or(""))).value_or(-1);
  if (fd < 0 || fd > 1e6 || fd != std::floor(fd)) return std::nullopt;
  const int flags = ::fcntl(static_cast<int>(fd), F_GETFL);
  if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) return std::nullopt;
  return static_cast<int>(fd);
}

std::vector<Line> read_cases(const std::string& file, const Spec& spec) {
  const std::string text = read_text(file, limits::kSpecBytes);
  std::vector<Line> cases;
  std::size_t number = 0;
  for (const auto line : lines_of(text)) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    if (cases.size() == limits::kCases)
      throw InputError("{} has more cases than the limit of {}", file, limits::kCases);
    try {
      cases.push_back({one_line(trim(line)), make_case(spec, parse_case_fields(line))});
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", file, number, error.what());
    }
  }
  if (cases.empty()) throw InputError("{} holds no case", file);
  return cases;
}

// Values are kept to one line, so that a submission's words cannot add a key.
std::string transcript(const Result& result, const std::vector<Line>& cases) {
  const std::string kind = result.mode == Mode::test ? "test" : "benchmark";
  std::string text = fmt::format("{}-count: {}\n", kind, cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto put = [&](std::string_view key, const auto& value) {
      text += fmt::format("{}.{}.{}: {}\n", kind, i, key, value);
    };
    const CaseResult* c = i < result.cases.size() ? &result.cases[i] : nullptr;
    put("spec", cases[i].text);
    if (!c || c->verdict != Verdict::pass) {
      put("status", "fail");
      put("error", one_line(c ? c->message : "not run: " + result.message));
    } else if (result.mode == Mode::test) {
      put("status", "pass");
    } else {
      const double deviation_ns = 1000 * stats::standard_deviation(c->samples_us);
      put("runs", c->samples_us.size());
      put("mean", 1000 * stats::mean(c->samples_us));
      put("std", deviation_ns);
      put("err", deviation_ns / std::sqrt(c->samples_us.size()));
      put("best", 1000 * std::ranges::min(c->samples_us));
      put("worst", 1000 * std::ranges::max(c->samples_us));
    }
  }
  return text + fmt::format("check: {}\n", result.verdict == Verdict::pass ? "pass" : "fail");
}

int eval_command(const Options& options) {
  const auto descriptor = result_descriptor();
  if (!descriptor) {
    print_error("POPCORN_FD must name a descriptor that is open for writing");
    return kNoDescriptor;
  }
  const Submission submission =
      load_submission(options.file.empty() ? "submission.py" : options.file);
  const Spec spec = spec_for(options, submission);
  std::vector<Line> cases;
  try {
    cases = read_cases(options.cases_file, spec);
  } catch (const InputError& error) {
    print_error(error.what());
    return kBadCase;
  }

  Bench bench(require_device(options, submission.device_kind()));
  Job job = make_job(options, spec, submission, bench.info().kind, mode_of(options));
  job.plan = {.device = job.plan.device, .mode = job.plan.mode, .suite = kCustomSuite};
  for (const Line& line : cases)
    (job.plan.mode == Mode::test ? job.plan.tests : job.plan.ranked).push_back(line.input);
  if (const auto secret = environment_value("POPCORN_SEED"); secret && !options.seed) {
    job.settings.seed = derive_key(0, trim(*secret), 0) & limits::kMaxSeed;
  }
  job.settings.with_baseline = false;
  job.settings.keep_going = job.plan.mode != Mode::leaderboard;
  const Result result =
      evaluate(bench, job, build_showing_progress(job, bench.info()), show_progress);

  print_log(result.log);
  if (result.verdict != Verdict::pass) print_error(result.message);
  write_all(*descriptor, transcript(result, cases), "POPCORN_FD");
  write_json(options, json_of(result));
  return blames_submission(result.verdict) ? kFailed : exit_status_of(result.verdict);
}

}  // namespace

void declare_eval(Commands& commands) {
  auto eval = commands.add("eval", "Judge for KernelBot, by its evaluator protocol", eval_command);
  eval.option("MODE", eval.options.mode, "", "What to do").one_of(all_names<Mode>()).required();
  eval.option("CASES_FILE", eval.options.cases_file, "",
              "Cases, as \"key: value; key: value\" lines")
      .required();
  eval.option("--submission", eval.options.file, "FILE",
              "The submission; submission.py by default");
  eval.problem().inputs().limits().json().timer().witness();
}

}  // namespace podium::cli
