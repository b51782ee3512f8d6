// One worker's calls on one case, and the case's result from them.
#pragma once

#include <map>

#include "judge/hearing.h"
#include "judge/plausibility.h"
#include "judge/trial.h"

namespace podium {

class CaseRun {
 public:
  // Opens the case in the worker. Every step does nothing once one has failed. Only a timed case
  // has a witness.
  CaseRun(const Job& job, const Program& program, Arena& arena, WorkerProcess& worker,
          const Case& c, CaseKind kind, Witness* witness);

  void test();
  void warm_up();
  // One timed call. One that the span timer misses is made again, with new inputs.
  void sample() { sample(next_look()); }
  // Timed calls until the stop rule is met, or the median is surely above `hopeless_us`.
  void sample_enough(std::optional<double> hopeless_us);
  // Checks the reported times, closes the case, and gives its result.
  CaseResult finish();

  [[nodiscard]] bool failed() const { return result_.verdict != Verdict::pass; }
  // Whether it failed only because the span timer missed too many calls.
  [[nodiscard]] bool lost_clock() const { return lost_clock_; }
  // Whether it failed on the word of the witness.
  [[nodiscard]] bool was_objected_to() const { return objected_to_; }
  // Of what the witness added to its times.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return charge_.warnings; }
  // The next call's number. Workers that are to see the same inputs are set to the same one.
  std::size_t next_call = 0;

 private:
  Trial legal_trial(bool witnessed);
  // Without a Look, the call is not watched.
  void sample(std::optional<Look> look);
  std::optional<Recording> call(std::optional<Look> look = std::nullopt);
  std::optional<Look> next_look();
  [[nodiscard]] double counted_s(double wall_s, double calls_s, std::size_t samples) const;
  void fail(const std::optional<Failure>& failure, std::string_view step);
  [[nodiscard]] bool may_watch() const { return !failed() && witness_->present(); }
  void read_recordings();
  void let_the_host_settle();
  void hear_witness();
  void summarise();

  const Job& job_;
  Arena& arena_;
  WorkerProcess& worker_;
  const Case& case_;
  Witness* witness_;  // may be null
  SecretSample secret_sample_;
  Hearing hearing_;
  Slack slack_;
  CaseResult result_;
  std::vector<CallTimes> timed_;
  std::map<std::size_t, Recording> unread_;  // by their places in timed_
  double calls_s_ = 0;
  std::size_t missed_samples_ = 0;
  CallTimes last_;
  Charge charge_;
  bool watch_is_due_ = false;
  bool objected_to_ = false;
  bool lost_clock_ = false;
};

}  // namespace podium
