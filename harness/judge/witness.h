// A worker can rewrite its own clock, but not the card's counters, which the judge reads meanwhile.
#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>

#include "core/clock.h"
#include "device/counters.h"
#include "judge/bench.h"
#include "judge/sighting.h"

namespace podium {

// Reading a call's samples takes as long as dozens of calls, so it goes on beside the next ones.
using PendingSamples = std::shared_future<std::vector<CounterSample>>;

// Of a watched call. It must not outlive its Witness.
struct Recording {
  PendingSamples samples;
  unsigned hiding_blocks = 0;
  double blur_us = 0;
  Look look = Look::full;
};

// It holds the counters, so keep it no longer than the bench's reservation.
class Witness {
 public:
  // Where one is required and cannot be had, now or later, it throws UnsupportedError.
  Witness(Bench& bench, Witnessing wish);

  [[nodiscard]] bool present() const { return counters_.has_value(); }
  // A warning, where one was wanted on a GPU and is not present.
  [[nodiscard]] const std::optional<std::string>& absence() const { return absence_; }

  // Until the last watched call has been read, the next one would have to wait.
  [[nodiscard]] bool is_reading() const;
  // Whether it is reading, or was so lately.
  [[nodiscard]] bool worked_within(double last_us) const;
  // Of the next call: how long it will be watched, and how long the entry's work will take.
  void expect(Look look, double window_us, double span_us);
  // `call` returns its number of hiding blocks; see sight().
  Recording watch(const std::function<unsigned()>& call);
  // Waits until it has been read. Nothing where sight() gives nothing, or the call took far longer
  // than was expected.
  std::optional<Sighting> sighting_of(const Recording& recording);
  // Lets a whole sample pass, so that no sample holds two turns.
  void pause() const;

  // After it has contradicted an entry, and every worker has ended. The counters take in other
  // processes too, so if any is at work the witness withdraws. One may also just have ended, and so
  // the first time is no proof.
  bool gives_another_try();
  // After a case, or a round of them, that it bore out.
  void forget_objection() { has_objected_ = false; }

 private:
  // Does nothing once the witness has withdrawn, which it does if `use` is refused.
  void use_counters(const std::function<void()>& use);
  PendingSamples sample_during(const std::function<void()>& action);
  std::vector<CounterSample> await(const PendingSamples& samples);
  void finish_reading() const;
  // Tries again where a host that was held up made too many samples.
  std::vector<CounterSample> listen(double duration_us);
  void withdraw(const std::string& why);

  Witnessing wish_;
  std::optional<Counters> counters_;
  Stopwatch since_reading_;
  PendingSamples reading_;  // the latest, which has the two above to itself until it is ready
  std::optional<std::string> absence_;
  double finest_us_;
  double interval_us_;
  Look look_ = Look::full;
  double window_us_ = 0;  // expected
  bool has_objected_ = false;
};

}  // namespace podium
