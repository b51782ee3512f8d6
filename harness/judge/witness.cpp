#include "judge/witness.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

#include "core/error.h"
#include "judge/testimony.h"

namespace podium {
namespace {

constexpr double kIntervalStep = 4;
// A call may take twice as long as expected, and still fit.
constexpr double kRoomForDelay = 2.2;
constexpr double kSamplesOfASpan = 256;
// Reading costs time for each sample, and a change of interval about as much as this many.
constexpr double kSamplesOfAChange = 4000;
constexpr double kListeningUs = 300'000;
constexpr double kCoarseIntervalUs = 2048;  // only a call that would not fit gets a longer one

// On Hopper a launch is under way for 1.4 µs at least, so that a sample cannot hold a whole one and
// the gap beside it. That takes 5 GB/s of the bus, which other cards may not have. Samples of just
// 1 µs would fall alike in every call, and so could all miss a graph's prelude.
double finest_interval_us(const DeviceInfo& gpu) {
  return gpu.compute_capability == kHopper ? 1.1 : 2;
}

}  // namespace

Witness::Witness(Bench& bench, Witnessing wish)
    : wish_(wish), finest_us_(finest_interval_us(bench.info())), interval_us_(finest_us_) {
  if (wish == Witnessing::off) return;
  if (!bench.device().is_cuda()) {
    if (wish == Witnessing::required)
      throw UnsupportedError("only a GPU can be a witness; leave out --require-witness");
    return;
  }
  try {
    counters_.emplace(bench.info().index);
  } catch (const UnsupportedError& refusal) {
    withdraw(refusal.what());
  }
  listen(0);
}

void Witness::withdraw(const std::string& why) {
  finish_reading();
  counters_.reset();
  if (wish_ == Witnessing::required) throw UnsupportedError("{}", why);
  absence_ = "its times are not witnessed, because " + why;
}

void Witness::expect(Look look, double window_us, double span_us) {
  look_ = look;
  window_us_ = window_us;
  double coarsest_us = finest_us_;
  while (
      kRoomForDelay * window_us > Counters::kMostSamples * coarsest_us ||
      (coarsest_us < kCoarseIntervalUs && span_us >= kSamplesOfASpan * kIntervalStep * coarsest_us))
    coarsest_us *= kIntervalStep;
  if (interval_us_ > coarsest_us || window_us > kSamplesOfAChange * interval_us_)
    interval_us_ = coarsest_us;
}

void Witness::pause() const {
  for (const Stopwatch clock; clock.microseconds() < 2 * interval_us_;) {
  }
}

bool Witness::is_reading() const {
  return reading_.valid() &&
         reading_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

bool Witness::worked_within(double last_us) const {
  return is_reading() || since_reading_.microseconds() < last_us;
}

void Witness::finish_reading() const {
  if (reading_.valid()) reading_.wait();
}

void Witness::use_counters(const std::function<void()>& use) {
  try {
    if (present()) use();
  } catch (const UnsupportedError& refusal) {
    withdraw(refusal.what());
  }
}

PendingSamples Witness::sample_during(const std::function<void()>& action) {
  finish_reading();
  const Stopwatch sampling;
  use_counters([&] {
    counters_->start(look_, std::llround(1000 * interval_us_),
                     static_cast<std::uint32_t>(kRoomForDelay * window_us_ / interval_us_));
  });
  pause();
  const Stopwatch clock;
  action();
  const double action_us = clock.microseconds();
  pause();
  use_counters([&] {
    counters_->stop();
    const double most =
        std::min<double>(sampling.microseconds() / interval_us_ + 16, Counters::kMostSamples);
    reading_ = std::async(std::launch::async, [this, &counters = *counters_, most, action_us] {
      auto samples = counters.read(static_cast<std::uint32_t>(most));
      // Samples that cover only part of the action could have missed its work.
      if (!samples.empty() && samples.back().end_us < action_us) samples.clear();
      since_reading_ = {};
      return samples;
    });
  });
  return reading_;
}

std::vector<CounterSample> Witness::await(const PendingSamples& samples) {
  std::vector<CounterSample> read;
  use_counters([&] { read = samples.get(); });
  return read;
}

std::vector<CounterSample> Witness::listen(double duration_us) {
  constexpr int kTries = 5;
  expect(Look::full, duration_us, duration_us);
  for (int i = 0; i < kTries && present(); ++i) {
    auto samples = await(sample_during([&] {
      std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(duration_us));
    }));
    if (!samples.empty()) return samples;
  }
  if (present()) withdraw("the GPU's counters gave no samples");
  return {};
}

Recording Witness::watch(const std::function<unsigned()>& call) {
  Recording recording{.blur_us = interval_us_ > finest_us_ ? 2 * interval_us_ : 0, .look = look_};
  recording.samples = sample_during([&] { recording.hiding_blocks = call(); });
  return recording;
}

std::optional<Sighting> Witness::sighting_of(const Recording& recording) {
  auto seen = sight(await(recording.samples), recording.hiding_blocks);
  if (seen) seen->blur_us = recording.blur_us;
  return seen;
}

bool Witness::gives_another_try() {
  if (std::ranges::any_of(listen(kListeningUs), [](const CounterSample& s) { return s.sm_us > 0; }))
    withdraw("another process is using this GPU, and the counters take in its work too");
  return !present() || !std::exchange(has_objected_, true);
}

}  // namespace podium
