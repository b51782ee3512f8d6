#include "judge/case_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/roofline.h"
#include "process/load.h"
#include "stats/summary.h"

namespace podium {
namespace {

// The second catches a replayed answer; the third, a graph captured during the second.
constexpr int kTestCalls = 3;
// On a busy machine, an honest worker needs more chances to be seen without delay.
constexpr int kExtraCalls = 40;
constexpr double kExtraCallsS = 5;
constexpr std::size_t kSamplesBeforeDropping = 2;
constexpr std::size_t kMostMissedSamples = 5;
constexpr double kSettlingUs = 20'000;
constexpr int kMostIllegalDraws = 3;
constexpr std::size_t kSamplesDespiteSlowChecks = 30;
constexpr double kMostSlowChecksS = 20;

// A time of nothing is possible only by deceit, which summarise() finds; logarithms need more.
double sample_us_of(const CallTimes& call) { return std::max(credible_us(call), 1e-3); }

Hearing hearing_for(const Arena& arena) {
  const DeviceInfo& gpu = arena.instance().device().info();
  const auto outputs = std::ranges::count_if(arena.layout().tensors, &Tensor::is_output);
  return {gpu, copy_allowance_us(gpu, outputs, arena.output_bytes())};
}

}  // namespace

CaseRun::CaseRun(const Job& job, const Program& program, Arena& arena, WorkerProcess& worker,
                 const Case& c, CaseKind kind, Witness* witness)
    : job_(job),
      arena_(arena),
      worker_(worker),
      case_(c),
      witness_(witness && witness->present() ? witness : nullptr),
      hearing_(hearing_for(arena)),
      slack_(slack_for(worker.clock().timer, program.returns_tensors ? arena.output_bytes() : 0)),
      result_(start_case(job.spec, c, kind, arena.layout(), arena.instance().device().info())) {
  fail(worker.open(arena), "prepare");
}

void CaseRun::fail(const std::optional<Failure>& failure, std::string_view step) {
  if (!failure || failed()) return;
  result_.verdict = failure->verdict;
  result_.cause = failure->cause;
  result_.message =
      step.empty() ? failure->message : in_case(job_.spec, case_, step, *failure).message;
}

// Somebody else's generator may draw an input on which its own reference fails.
Trial CaseRun::legal_trial(bool witnessed) {
  for (int draws = 1;; ++draws) {
    Trial trial = run_trial(job_, arena_, worker_, case_, job_.settings.seed, next_call++,
                            result_.kind, {witness_, witnessed});
    if (trial.check.gate.passed() || !is_python(job_.spec.form) ||
        arena_.problem().is_legal(arena_.instance()))
      return trial;
    if (draws < kMostIllegalDraws) continue;
    trial.failure = in_case(
        job_.spec, case_, "checking",
        {Verdict::unsupported,
         "the problem's reference fails its own check, so it is random or its gate is too tight (" +
             trial.check.gate.message + ")"});
    return trial;
  }
}

// The built-in problems draw and check quickly. Another's time at that must not
// use up the stop rule's before there are samples enough, within reason.
double CaseRun::counted_s(double wall_s, double calls_s, std::size_t samples) const {
  const bool spared = job_.spec.form != Form::built_in && samples < kSamplesDespiteSlowChecks &&
                      wall_s < kMostSlowChecksS;
  return spared ? calls_s : wall_s;
}

std::optional<Recording> CaseRun::call(std::optional<Look> look) {
  if (failed()) return std::nullopt;
  if (look) witness_->expect(*look, last_.window_us, last_.reported.time_us);
  Trial trial = legal_trial(look.has_value());
  calls_s_ += trial.times.judge_us / 1e6;
  result_.gate_used = std::max(result_.gate_used, trial.check.gate.used);
  if (trial.check.strict)
    result_.strict_gate_used =
        std::max(result_.strict_gate_used.value_or(0), trial.check.strict->used);
  result_.max_absolute_error = std::max(result_.max_absolute_error, trial.check.max_absolute_error);
  result_.max_relative_error = std::max(result_.max_relative_error, trial.check.max_relative_error);
  fail(trial.failure, "");
  last_ = trial.times;
  return trial.recording;
}

// Only a case's first watched call waits for an earlier reading. Any other is put off.
std::optional<Look> CaseRun::next_look() {
  if (!witness_ || !may_watch()) return std::nullopt;
  watch_is_due_ = watch_is_due_ || secret_sample_.includes(timed_.size());
  if (!watch_is_due_ || (!unread_.empty() && witness_->is_reading())) return std::nullopt;
  watch_is_due_ = false;
  return Look::full;
}

void CaseRun::test() {
  for (int i = 0; i < kTestCalls; ++i) call();
  if (!failed() && job_.plan.mode == Mode::test)
    result_.reference_distance = arena_.problem().reference_distance(arena_.instance());
}

void CaseRun::warm_up() {
  const Stopwatch clock;
  for (std::size_t calls = 0; !failed() && !job_.settings.stop_rule.warm(calls, clock.seconds());
       ++calls)
    call();
}

void CaseRun::sample(std::optional<Look> look) {
  std::optional<Recording> recording;
  for (bool usable = false; !usable;) {
    // Work that a missed call left running has no record, and could serve the next call for free.
    const bool follows_a_miss = last_.reported.missed;
    recording = call(look);
    if (failed()) return;
    if (last_.reported.missed && ++missed_samples_ > kMostMissedSamples) {
      lost_clock_ = true;
      return fail(
          Failure{Verdict::unsupported,
                  "CUPTI gives no times, as when an entry runs a profiler; add --timer events"},
          "timing");
    }
    usable = !last_.reported.missed && !follows_a_miss;
  }
  if (recording) unread_.emplace(timed_.size(), *recording);
  timed_.push_back(last_);
  result_.samples_us.push_back(sample_us_of(last_));
}

void CaseRun::sample_enough(std::optional<double> hopeless_us) {
  const Stopwatch clock;
  const auto& samples = result_.samples_us;
  calls_s_ = 0;
  // The longest call is not counted, since it may have gone on tuning or compiling.
  double longest_s = 0;
  while (!failed() &&
         !job_.settings.stop_rule.done(
             samples, counted_s(clock.seconds(), calls_s_, samples.size()) - longest_s)) {
    const double before_s = calls_s_;
    sample();
    longest_s = std::max(longest_s, calls_s_ - before_s);
    if (hopeless_us && samples.size() >= kSamplesBeforeDropping &&
        std::ranges::min(samples) > *hopeless_us) {
      fail(Failure{Verdict::timeout,
                   fmt::format(
                       "dropped as too slow: {:.1f} µs at best, where {:.1f} µs is the cut-off",
                       std::ranges::min(samples), *hopeless_us)},
           "timing");
    }
  }
}

// Untimed calls go on meanwhile, since a worker that has sat idle is slow on the host afterwards.
void CaseRun::read_recordings() {
  while (!failed() && witness_->is_reading()) call();
  for (const auto& [place, recording] : unread_) {
    hearing_.note(timed_[place], recording.look, witness_->sighting_of(recording));
    result_.samples_us[place] = sample_us_of(timed_[place]);
  }
  unread_.clear();
  forget_blurred(timed_);
}

// From a watched call until a little after its reading, a short call that waits on the host takes
// up to a third longer, and so would not bear out the median. Such an entry's times vary.
void CaseRun::let_the_host_settle() {
  if (last_.window_us > kSettlingUs || !times_vary(timed_)) return;
  while (may_watch() && witness_->worked_within(kSettlingUs)) call();
}

void CaseRun::hear_witness() {
  for (read_recordings(); may_watch(); read_recordings()) {
    const auto look = hearing_.next_look(timed_);
    if (!look) break;
    let_the_host_settle();
    sample(look);
  }
  if (!may_watch()) return;
  const auto objection = against_witness(timed_);
  objected_to_ = objection.has_value();
  if (objection) return fail(objection, "timing");
  charge_ = hearing_.charge(timed_);
  for (double& sample_us : result_.samples_us) sample_us += charge_.added_us;
  result_.witness_us = witnessed_us(timed_);
}

void CaseRun::summarise() {
  const Stopwatch clock;
  Device& device = arena_.instance().device();
  const auto doubt = [&] {
    const auto failure = against_judge_clock(timed_, slack_);
    return failure || device.is_cuda()
               ? failure
               : against_scheduler(timed_, slack_, device.info().processors);
  };
  const double usual_us = slack_.fixed_us;
  for (int extra = 0; extra < kExtraCalls && clock.seconds() < kExtraCallsS && doubt(); ++extra) {
    sample();
    slack_.fixed_us = usual_us + queueing_us(device) +
                      (timed_.back().cpu ? 0 : crowding_us(runnable_per_processor()));
  }
  if (witness_) hear_witness();
  // A missed call counts as the slowest, so that an entry gains nothing by spoiling its slow ones.
  auto& samples = result_.samples_us;
  samples.insert(samples.end(), missed_samples_, std::ranges::max(samples));
  const double median_us = stats::median(result_.samples_us);
  fail(doubt(), "timing");
  fail(against_roofline(median_us, least_us(job_.spec, result_, arena_.layout())), "timing");
  result_.judge_clock_us = std::ranges::min(timed_, {}, &CallTimes::judge_us).judge_us;
  result_.gated =
      2 * std::ranges::count_if(timed_, [](const CallTimes& t) { return t.reported.gated; }) >
      std::ssize(timed_);
  const auto median_of = [&](const auto& figure) {
    std::vector<double> values;
    std::ranges::transform(timed_, std::back_inserter(values), figure);
    return stats::median(values);
  };
  result_.host_us = median_of([](const CallTimes& t) { return t.reported.call_us; });
  result_.median_us = median_us;
  result_.interval_us = stats::median_interval(result_.samples_us);
}

CaseResult CaseRun::finish() {
  if (!failed() && !timed_.empty()) summarise();
  if (worker_.alive()) fail(worker_.close(), "closing");
  if (failed()) {
    result_.median_us.reset();
    result_.interval_us.reset();
  }
  return result_;
}

}  // namespace podium
