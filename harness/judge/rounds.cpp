#include "judge/rounds.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "judge/case_run.h"
#include "judge/evaluate.h"
#include "spec/cases.h"
#include "stats/score.h"

namespace podium {
namespace {

constexpr std::size_t kMinPairs = 3;
constexpr std::size_t kMaxPairs = 30;
constexpr double kCaseRoundS = 0.15;
// Call numbers, and so inputs, are set aside for each round, and within it for the timed calls.
constexpr std::size_t kCallsPerRound = 1000;
constexpr std::size_t kFirstTimedCall = 100;
constexpr double kLikeLaunchShare = 0.015;
constexpr std::size_t kMostSpareWorkers = 12;

bool are_alike(WorkerProcess& a, WorkerProcess& b) {
  if (a.await_start() || b.await_start()) return true;  // loading reports that
  return std::abs(a.clock().launch_us - b.clock().launch_us) <=
         kLikeLaunchShare * a.clock().launch_us;
}

}  // namespace

Rounds::Rounds(Bench& bench, std::array<Side, 2>& sides, const Progress& progress)
    : bench_(bench),
      sides_(sides),
      progress_(progress),
      witness_(bench, sides[1].job.settings.witnessing) {}

// Which side goes first alternates, here and at every level below.
Rounds::Workers Rounds::start_workers() {
  Workers workers;
  std::array<std::unique_ptr<WorkerProcess>, 4> spares;  // kept, so that the next lies elsewhere
  for (std::size_t started = 0;
       started < 2 || (matches_workers_ && started < 2 + kMostSpareWorkers &&
                       !are_alike(*workers[0], *workers[1]));
       ++started) {
    const std::size_t side = (begun_ + started) % 2;
    spares[started % spares.size()] = std::move(workers[side]);
    workers[side] = std::make_unique<WorkerProcess>(sides_[side].job, sides_[side].program,
                                                    bench_.info(), true);
  }
  return workers;
}

bool Rounds::play() {
  const Spec& spec = sides_[0].job.spec;
  ++begun_;
  Workers workers = start_workers();
  require_room(bench_.device(), spec, ranked());
  for (const std::size_t side : {begun_ % 2, 1 - begun_ % 2}) {
    if (!load_into(sides_[side].result, *workers[side])) return false;
  }
  if (sides_[0].result.timer != sides_[1].result.timer)
    throw UnsupportedError("only one side could use the span timer; add --timer events");

  Round round{.had_like_workers = are_alike(*workers[0], *workers[1])};
  for (const Case& c : ranked()) {
    progress_(fmt::format("round {}: {}", begun_, case_name(spec, c)), round.figures.size(),
              ranked().size());
    const auto figures = play_case(workers, c);
    if (!figures) {
      return std::ranges::all_of(
          sides_, [](const Side& side) { return side.result.verdict == Verdict::pass; });
    }
    round.figures.push_back(*figures);
  }
  witness_.forget_objection();
  round.figures.push_back(score(round.figures));
  rounds_.push_back(std::move(round));
  note_health(sides_[1].result, is_python(spec.form) ? 4 : 3);
  for (Side& side : sides_) side.result.witnessed = witness_.present();
  if (const auto& absence = witness_.absence()) warn(sides_[1].result, *absence);
  return true;
}

std::optional<Rounds::Figures> Rounds::play_case(Workers& workers, const Case& c) {
  Arena arena(bench_.device(), bench_.problem(sides_[0].job), sides_[0].job.spec, c);
  const auto open = [&](std::size_t side) {
    return CaseRun(sides_[side].job, sides_[side].program, arena, *workers[side], c,
                   CaseKind::benchmark, &witness_);
  };
  std::array runs{open(0), open(1)};
  for (const std::size_t side : {begun_ % 2, 1 - begun_ % 2}) {
    runs[side].next_call = (begun_ - 1) * kCallsPerRound;
    runs[side].warm_up();
    runs[side].next_call = (begun_ - 1) * kCallsPerRound + kFirstTimedCall;
  }
  const Stopwatch clock;
  for (std::size_t pair = 0;
       pair < kMinPairs || (pair < kMaxPairs && clock.seconds() < kCaseRoundS); ++pair) {
    for (const std::size_t turn : {0, 1}) runs[(begun_ + pair + turn) % 2].sample();
  }
  const std::array results{runs[0].finish(), runs[1].finish()};
  for (const std::size_t side : {0, 1}) {
    for (const std::string& warning : runs[side].warnings()) warn(sides_[side].result, warning);
  }
  if (!runs[0].failed() && !runs[1].failed()) {
    return Figures{stats::median(results[0].samples_us), stats::median(results[1].samples_us),
                   stats::round_log_ratio(results[0].samples_us, results[1].samples_us)};
  }

  for (const auto& worker : workers) worker->quit();
  const bool excused =
      std::ranges::any_of(runs, &CaseRun::was_objected_to) && witness_.gives_another_try();
  for (const std::size_t side : {0, 1}) {
    if (!runs[side].failed() || (excused && runs[side].was_objected_to())) continue;
    add_case(sides_[side].result, results[side]);
    sides_[side].result.log = workers[side]->log();
  }
  return std::nullopt;
}

Rounds::Figures Rounds::score(const std::vector<Figures>& cases) const {
  const auto over_cases = [&](const auto& time_us) {
    std::vector<double> times_us;
    std::ranges::transform(cases, std::back_inserter(times_us), time_us);
    return stats::score(sides_[0].job.spec.ranking, times_us);
  };
  const double base_us = over_cases(&Figures::base_us);
  const double paired_us =
      over_cases([](const Figures& c) { return c.base_us * std::exp(c.log_ratio); });
  return {base_us, over_cases(&Figures::new_us), std::log(paired_us / base_us)};
}

void Rounds::keep_to_like_workers() {
  if (!std::exchange(matches_workers_, true))
    std::erase_if(rounds_, [](const Round& round) { return !round.had_like_workers; });
}

RatioOf Rounds::summary(std::size_t index, const std::string& name, double threshold,
                        bool last_look) const {
  const auto series = [&](double Figures::* figure) {
    std::vector<double> values;
    values.reserve(rounds_.size());
    for (const Round& round : rounds_) values.push_back(round.figures[index].*figure);
    return values;
  };
  const stats::Estimate ratio = stats::ratio_over_rounds(series(&Figures::log_ratio));
  return {name, stats::median(series(&Figures::base_us)), stats::median(series(&Figures::new_us)),
          ratio, stats::decide(ratio, threshold, last_look)};
}

RatioOf Rounds::overall(double threshold, bool last_look) const {
  return summary(ranked().size(), "overall", threshold, last_look);
}

std::vector<RatioOf> Rounds::cases(double threshold) const {
  std::vector<RatioOf> ratios;
  for (const Case& c : ranked())
    ratios.push_back(summary(ratios.size(), case_name(sides_[0].job.spec, c), threshold, true));
  return ratios;
}

}  // namespace podium
