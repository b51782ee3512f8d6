#include "judge/compare.h"

#include <algorithm>
#include <array>
#include <future>

#include "core/error.h"
#include "core/text.h"
#include "judge/evaluate.h"
#include "judge/rounds.h"
#include "spec/cases.h"
#include "submission/public_board.h"

namespace podium {
namespace {

Result check_side(Bench& bench, Job job, const Program& program, const Progress& progress) {
  // A base that fails must not hide a new side that does, so the ranked cases are checked here too.
  job.plan.tests.insert(job.plan.tests.end(), job.plan.ranked.begin(), job.plan.ranked.end());
  job.plan.ranked.clear();
  Result result = evaluate(bench, job, program, progress);
  // These have no bearing on a comparison.
  for (const auto& warning : upload_warnings(job.submission, job.spec))
    std::erase(result.warnings, warning);
  return result;
}

std::vector<const CaseResult*> timed_cases(const Result& result) {
  std::vector<const CaseResult*> cases;
  for (const CaseResult& c : result.cases) {
    if (c.median_us) cases.push_back(&c);
  }
  return cases;
}

stats::Estimate estimate_of(std::optional<double> value, std::optional<Interval> interval) {
  const double us = value.value_or(0);
  return {us, interval.value_or(Interval{us, us})};
}

}  // namespace

stats::Outcome Comparison::outcome() const {
  using enum stats::Outcome;
  if (!overall) return inconclusive;
  if (!criteria.any_case || overall->outcome == slower) return overall->outcome;
  for (const stats::Outcome grave : {slower, inconclusive}) {
    if (std::ranges::count(cases, grave, &RatioOf::outcome) > 0) return grave;
  }
  return overall->outcome;
}

int Comparison::exit_status() const {
  if (candidate.verdict != Verdict::pass || is_new) return exit_status_of(candidate.verdict);
  if (base.verdict != Verdict::pass && !blames_submission(base.verdict))
    return exit_status::kCannot;
  if (outcome() == stats::Outcome::inconclusive) return exit_status::kUndecided;
  return outcome() == stats::Outcome::slower ? exit_status::kFailed : exit_status::kPassed;
}

Comparison compare(Bench& bench, const Job& base, const Job& candidate, const Criteria& criteria,
                   double budget_s, const Progress& progress) {
  if (base.plan.ranked.empty()) throw InputError("there is no ranked case to time; change --case");
  Comparison comparison{.criteria = criteria};
  progress("building both", 0, 0);
  auto building = std::async(std::launch::async, [&] { return build_for(base, bench.info()); });
  Program built = build_for(candidate, bench.info());
  std::array<Side, 2> sides{{{base, building.get(), comparison.base},
                             {candidate, std::move(built), comparison.candidate}}};
  for (Side& side : sides) side.result = check_side(bench, side.job, side.program, progress);
  if (comparison.base.verdict != Verdict::pass || comparison.candidate.verdict != Verdict::pass)
    return comparison;

  const auto fault = guarded([&] {
    const FileLock reservation = bench.reserve(progress, true);
    const Stopwatch clock;
    Rounds rounds(bench, sides, progress);
    while (rounds.play()) {
      comparison.rounds = rounds.count();
      if (comparison.rounds < stats::kMinRounds) continue;
      const bool last_look = comparison.rounds == stats::kMaxRounds || clock.seconds() > budget_s;
      Comparison so_far = comparison;
      so_far.overall = rounds.overall(criteria.threshold, last_look);
      so_far.cases = rounds.cases(criteria.threshold);
      if (last_look || so_far.outcome() != stats::Outcome::inconclusive) {
        comparison = std::move(so_far);
        break;
      }
      rounds.keep_to_like_workers();
    }
  });
  if (fault) comparison.candidate.fail(*fault);
  return comparison;
}

Comparison check_new(Bench& bench, const Job& candidate, const Criteria& criteria,
                     const Progress& progress) {
  progress("building " + candidate.submission.path.string(), 0, 0);
  return {.candidate = check_side(bench, candidate, build_for(candidate, bench.info()), progress),
          .criteria = criteria,
          .is_new = true};
}

Comparison compare_results(const Result& base, const Result& candidate, const Criteria& criteria) {
  const auto require_same = [](const char* what, const std::string& a, const std::string& b) {
    if (a != b)
      throw InputError("the results cannot be compared: their {} differs ({}, and {})", what,
                       one_line(a, 200), one_line(b, 200));
  };
  require_same("problem", base.problem, candidate.problem);
  Comparison comparison{base, candidate, criteria};
  if (base.verdict != Verdict::pass || candidate.verdict != Verdict::pass) return comparison;
  require_same("device", base.device.name, candidate.device.name);
  if (base.device.kind == DeviceKind::cpu)
    require_same("number of processors", std::to_string(base.device.processors),
                 std::to_string(candidate.device.processors));
  require_same("timer", name_of(base.timer), name_of(candidate.timer));
  require_same("suite", base.suite, candidate.suite);
  require_same("spec version", std::to_string(base.spec_version),
               std::to_string(candidate.spec_version));
  require_same("spec", base.spec_hash, candidate.spec_hash);
  const auto before = timed_cases(base);
  const auto after = timed_cases(candidate);
  if (!base.score_us || !candidate.score_us)
    throw InputError("a result has no score; make it with --mode benchmark or leaderboard");
  require_same("number of cases", std::to_string(before.size()), std::to_string(after.size()));

  // A run compared with itself has no error at all.
  const bool one_run = base.time == candidate.time && base.score_us == candidate.score_us;
  const auto ratio_of = [&](const std::string& name, const stats::Estimate& a,
                            const stats::Estimate& b) {
    const stats::Estimate ratio =
        one_run && a.value == b.value ? stats::Estimate{1, {1, 1}} : stats::ratio_of_runs(a, b);
    return RatioOf{name, a.value, b.value, ratio, stats::decide(ratio, criteria.threshold, true)};
  };
  for (std::size_t i = 0; i < before.size(); ++i) {
    require_same("list of cases", before[i]->name, after[i]->name);
    comparison.cases.push_back(ratio_of(before[i]->name,
                                        estimate_of(before[i]->median_us, before[i]->interval_us),
                                        estimate_of(after[i]->median_us, after[i]->interval_us)));
  }
  comparison.overall = ratio_of("overall", estimate_of(base.score_us, base.score_interval_us),
                                estimate_of(candidate.score_us, candidate.score_interval_us));
  return comparison;
}

}  // namespace podium
