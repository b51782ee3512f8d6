#include "judge/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "core/error.h"
#include "core/text.h"
#include "device/health.h"
#include "judge/baseline_caveat.h"
#include "judge/case_run.h"
#include "judge/library_work.h"
#include "spec/cases.h"
#include "stats/score.h"
#include "submission/public_board.h"

namespace podium {
namespace {

// Where in the GPU's memory a worker's context lies moves all its times by tens of nanoseconds. So
// a worker times only a few quick cases, and a spacer makes the next one lie somewhere else.
constexpr double kQuickUs = 50;
constexpr int kQuickCasesOfAWorker = 2;
constexpr std::size_t kSpacerBytes = 6 * limits::kMiB;
constexpr std::size_t kMostSpacers = 16;

// It takes 0.4 s to open the counters, so that goes on while the worker starts and is tested.
using PendingWitness = std::shared_future<std::unique_ptr<Witness>>;

// The span timer leaves out the host's time, which a public board's events would count wherever the
// GPU waits for it.
void warn_of_host_time(Result& result, bool is_native) {
  // The harness's own part. A worker has just been thawed, which slows an interpreter most, and the
  // entry's first launch pays for CUPTI's new buffer: a single launch has taken 1.2 ms.
  const double ours_us = is_native ? 1500 : 2500;
  constexpr double kNotableFactor = 1.1;
  if (!result.score_us || result.timer != Timer::span) return;
  std::vector<double> counted;
  for (const CaseResult& c : result.cases) {
    if (c.median_us) counted.push_back(std::max(*c.median_us, c.host_us.value_or(0) - ours_us));
  }
  const double score_us = stats::score(result.ranking, counted);
  if (score_us > kNotableFactor * *result.score_us) {
    warn(
        result,
        fmt::format("its calls spend so long on the host that a board which counts that time would "
                    "give about {:.0f} µs, not {:.0f}; see host_us, or try --timer events",
                    score_us, *result.score_us));
  }
}

class Evaluation {
 public:
  Evaluation(Bench& bench, Job job, const Program& program, Progress progress)
      : bench_(bench),
        job_(std::move(job)),
        program_(program),
        progress_(std::move(progress)),
        result_(start_result(job_, bench.info(), program)) {}

  // The caller holds the device.
  void run_cases() {
    PendingWitness witness;
    std::vector<SharedMemory> spacers;
    while (run_in_one_worker(witness) && (passing() || job_.settings.keep_going) &&
           result_.cases.size() < total_cases()) {
      if (spacers.size() == kMostSpacers) spacers.clear();
      spacers.push_back(bench_.device().allocate_shared(kSpacerBytes));
    }
    if (!witness.valid() || !has_times()) return;
    if (const auto& absence = witness.get()->absence()) warn(result_, *absence);
  }

  // Times the baseline on the ranked cases that this bench has not yet timed it on.
  void measure_baseline() {
    Job baseline;
    if (const auto lack = guarded([&] { baseline = baseline_job(job_, bench_.info().kind); }))
      return warn(result_, "there is no speed-up, because " + lack->message);
    baseline.plan.tests.clear();
    baseline.settings.timer = result_.timer;  // which may be the fallback
    std::erase_if(baseline.plan.ranked,
                  [&](const Case& c) { return baseline_us(case_name(job_.spec, c)).has_value(); });
    if (baseline.plan.ranked.empty()) return;
    if (baseline.submission.hash == job_.submission.hash && !result_.cases.empty())
      return remember_baseline(result_);
    progress_("building the baseline", 0, 0);
    const Program program = build_for(baseline, bench_.info());
    Evaluation run(bench_, baseline, program,
                   [&](const std::string& what, std::size_t done, std::size_t total) {
                     progress_("baseline: " + what, done, total);
                   });
    if (run.passing()) run.run_cases();
    remember_baseline(run.result_);
    if (!run.passing())
      warn(result_, "there is no speed-up, because the baseline failed: " + run.result_.message);
  }

  Result finish() {
    for (CaseResult& c : result_.cases) {
      if (c.kind == CaseKind::benchmark) c.baseline_median_us = baseline_us(c.name);
    }
    if (const auto& fixed = result_.fixed_inputs; !fixed.empty()) {
      warn(result_,
           fmt::format("the problem fixes {}, which an entry could work on ahead of the call: {}",
                       count_of(fixed.size(), "input"), one_line(join(fixed), 120)));
    }
    add_scores(result_);
    if (const auto caveat = baseline_caveat(job_.spec, bench_.info()); caveat && result_.speedup())
      warn(result_, *caveat);
    warn_of_host_time(result_, job_.submission.is_native());
    if (passing()) {
      for (const auto& warning : upload_warnings(job_.submission, job_.spec))
        warn(result_, warning);
      if (author_ == Authorship::library || author_ == Authorship::entry)
        result_.library_only = author_ == Authorship::library;
    }
    return std::move(result_);
  }

  [[nodiscard]] bool passing() const { return result_.verdict == Verdict::pass; }
  [[nodiscard]] bool has_times() const {
    return (passing() || job_.settings.keep_going) &&
           std::ranges::any_of(result_.cases,
                               [](const CaseResult& c) { return c.median_us.has_value(); });
  }
  void fail(const Failure& failure) { result_.fail(failure); }

 private:
  [[nodiscard]] std::size_t total_cases() const {
    return job_.plan.tests.size() + job_.plan.ranked.size();
  }

  // An interpreter or a vendor library takes too long to start again and again.
  [[nodiscard]] bool rotates_workers() const {
    return bench_.info().kind == DeviceKind::cuda && job_.submission.is_native() &&
           result_.libraries.empty();
  }

  // Runs some of the cases that have no result yet. False if the submission did not load.
  bool run_in_one_worker(PendingWitness& witness) {
    const auto started = bench_.workers.take(job_, program_, bench_.info());
    WorkerProcess& worker = *started;
    progress_("starting", 0, 0);
    require_room(bench_.device(), job_.spec, job_.plan.tests);
    require_room(bench_.device(), job_.spec, job_.plan.ranked);
    if (!witness.valid() && !job_.plan.ranked.empty()) {
      witness = std::async(std::launch::async, [&bench = bench_, wish = job_.settings.witnessing] {
        return std::make_unique<Witness>(bench, wish);
      });
    }
    const auto& tests = job_.plan.tests;
    // A problem that cannot run here says so before an entry that imports it is blamed for that.
    std::ignore =
        bench_.problem(job_).layout(job_.spec, (tests.empty() ? job_.plan.ranked : tests).front());
    const bool loaded = load_into(result_, worker);
    int quick_cases = 0;
    for (std::size_t i = result_.cases.size(); i < total_cases() && worker.alive(); ++i) {
      // Seeing every wrong test helps the author; timing a wrong kernel does not.
      const bool is_test = i < tests.size();
      const bool worth_seeing =
          job_.settings.keep_going || (is_test && result_.verdict == Verdict::wrong_answer);
      if (!passing() && !worth_seeing) break;
      run_case(worker, is_test ? tests[i] : job_.plan.ranked[i - tests.size()],
               is_test ? CaseKind::test : CaseKind::benchmark,
               is_test ? nullptr : witness.get().get());
      if (!worker.alive()) break;
      if (result_.cases.back().median_us.value_or(kQuickUs) < kQuickUs) ++quick_cases;
      if (quick_cases == kQuickCasesOfAWorker && rotates_workers()) break;
    }
    const ExitStatus status = worker.quit();
    if (worker.reuses_an_output() && public_board_of(job_.spec)) {
      warn(result_,
           "it returns the same buffer from call to call, which fails on GPU MODE's boards that "
           "keep "
           "several outputs before checking them; return a new tensor");
    }
    if (result_.log.size() < limits::kLogBytes) result_.log += worker.log();
    if (!job_.settings.tool.empty() && !status.ok()) {
      // A sanitizer's finding explains a wrong answer, and so outranks it.
      if (result_.verdict == Verdict::wrong_answer && status.code != 0)
        result_.verdict = Verdict::runtime_error;
      result_.fail({Verdict::runtime_error,
                    fmt::format("{} {}", fs::path(job_.settings.tool[0]).filename().string(),
                                status.describe())});
    }
    return loaded;
  }

  void run_case(WorkerProcess& worker, const Case& c, CaseKind kind, Witness* witness) {
    const std::string name = case_name(job_.spec, c);
    progress_((kind == CaseKind::test ? "testing " : "timing ") + name, result_.cases.size(),
              total_cases());
    Arena arena(bench_.device(), bench_.problem(job_), job_.spec, c);
    const bool decides = kind == CaseKind::benchmark || job_.plan.ranked.empty();
    for (const auto& input : arena.layout().fixed) {
      if (decides && std::ranges::count(result_.fixed_inputs, input) == 0)
        result_.fixed_inputs.push_back(input);
    }
    CaseRun run(job_, program_, arena, worker, c, kind, witness);
    if (kind == CaseKind::test) {
      run.test();
    } else {
      const auto factor = job_.settings.drop_slower_than;
      const auto reference_us = baseline_us(name);
      run.warm_up();
      run.sample_enough(factor && reference_us ? std::optional(*factor * *reference_us)
                                               : std::nullopt);
      note_health(result_, is_python(job_.spec.form) ? 3 : 2);
    }
    const CaseResult found = run.finish();
    if (run.lost_clock()) return start_over_with_events(worker);
    if (witness) {
      if (run.was_objected_to()) {
        worker.quit();
        if (witness->gives_another_try()) return;
      }
      witness->forget_objection();
    }
    for (const std::string& warning : run.warnings()) warn(result_, warning);
    add_case(result_, found);
    if (passing()) note_author(worker);
  }

  // From the case's last call, once the case is closed.
  void note_author(WorkerProcess& worker) {
    if (result_.timer != Timer::span || author_ == Authorship::entry) return;
    protocol::Timeline timeline;
    const bool unanswered = worker.timeline(timeline).has_value();
    author_ = std::max(author_,
                       unanswered ? Authorship::unclear : authorship_of(timeline, job_.submission));
  }

  // One result has one timer, so the cases that were timed already are timed again.
  void start_over_with_events(WorkerProcess& worker) {
    worker.quit();
    job_.settings.timer = Timer::events;
    result_.cases.resize(job_.plan.tests.size());
    warn(result_,
         "timed with events, and ranked apart, because CUPTI gave no times, as when an entry runs "
         "a profiler of its own");
  }

  [[nodiscard]] std::string baseline_key(const std::string& name, Timer timer) const {
    return fmt::format("{} {} {}", job_.spec.hash, name_of(timer), name);
  }

  [[nodiscard]] std::optional<double> baseline_us(const std::string& name) const {
    const auto found = bench_.baseline_us.find(baseline_key(name, result_.timer));
    if (found == bench_.baseline_us.end()) return std::nullopt;
    return found->second;
  }

  void remember_baseline(const Result& measured) {
    for (const CaseResult& c : measured.cases) {
      if (c.median_us) bench_.baseline_us[baseline_key(c.name, measured.timer)] = *c.median_us;
    }
  }

  Bench& bench_;
  Job job_;
  const Program& program_;
  Progress progress_;
  Result result_;
  Authorship author_ = Authorship::nobody;
};

}  // namespace

void warn(Result& result, const std::string& warning) {
  if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
}

bool load_into(Result& result, WorkerProcess& worker) {
  const auto failure = worker.load();
  result.timer = worker.clock().timer;
  result.containment = worker.containment();
  if (!worker.clock().note.empty()) {
    warn(result,
         fmt::format("timed with events, and ranked apart, because the span timer was refused ({})",
                     worker.clock().note));
  }
  if (failure)
    result.fail({failure->verdict, "while loading: " + failure->message, failure->cause});
  return !failure;
}

void add_case(Result& result, const CaseResult& c) {
  result.cases.push_back(c);
  if (c.verdict != Verdict::pass) result.fail(failure_of(c));
}

void note_health(Result& result, unsigned own_processes) {
  const auto health = read_health(result.device);
  if (!health) return;
  result.versions["driver"] = health->driver;
  result.versions["driver_cuda"] = cuda_driver_version();
  result.clocks_mhz["memory"] = health->memory_mhz;
  double& lowest = result.clocks_mhz.try_emplace("sm_lowest", health->sm_mhz).first->second;
  lowest = std::min<double>(lowest, health->sm_mhz);
  result.clocks_mhz["sm_highest"] =
      std::max<double>(result.clocks_mhz["sm_highest"], health->sm_mhz);
  for (const auto& warning : health_warnings(*health, own_processes)) warn(result, warning);
}

void add_scores(Result& result) {
  std::vector<stats::Estimate> medians;
  std::vector<double> baselines;
  // A timeout or a crash says nothing about accuracy.
  const bool was_checked =
      result.verdict == Verdict::pass || result.verdict == Verdict::wrong_answer;
  for (const CaseResult& c : result.cases) {
    if (c.strict_gate_used && was_checked)
      result.passes_strict = result.passes_strict.value_or(result.verdict == Verdict::pass) &&
                             *c.strict_gate_used <= 1;
    if (c.median_us && c.interval_us) medians.push_back({*c.median_us, *c.interval_us});
    if (c.baseline_median_us) baselines.push_back(*c.baseline_median_us);
  }
  if (result.verdict != Verdict::pass || medians.empty()) return;
  const stats::Estimate score = stats::score(result.ranking, medians);
  result.witnessed = std::ranges::all_of(
      result.cases, [](const CaseResult& c) { return !c.median_us || c.witness_us; });
  result.score_us = score.value;
  result.score_interval_us = score.interval;
  if (baselines.size() == medians.size())
    result.baseline_score_us = stats::score(result.ranking, baselines);
}

Result evaluate(Bench& bench, const Job& job, const Program& program, const Progress& progress) {
  const Stopwatch clock;
  Evaluation evaluation(bench, job, program, progress);
  const auto fault = guarded([&] {
    if (!evaluation.passing()) return;
    if (job.plan.tests.empty() && job.plan.ranked.empty())
      throw HarnessError("there is no case to run");
    bench.problem(job);
    const FileLock reservation = bench.reserve(progress, !job.plan.ranked.empty());
    const bool with_baseline = job.settings.with_baseline && !job.plan.ranked.empty();
    if (with_baseline && job.settings.drop_slower_than) evaluation.measure_baseline();
    evaluation.run_cases();
    if (with_baseline && evaluation.has_times()) evaluation.measure_baseline();
  });
  if (fault) evaluation.fail(*fault);
  Result result = evaluation.finish();
  result.duration_s = clock.seconds();
  return result;
}

}  // namespace podium
