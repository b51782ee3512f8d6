// The rounds of a comparison. Each has a fresh worker for each side, and calls the two in turns.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "judge/compare.h"
#include "judge/witness.h"
#include "judge/worker_process.h"

namespace podium {

struct Side {
  const Job& job;
  Program program;
  Result& result;
};

// The caller holds the device.
class Rounds {
 public:
  Rounds(Bench& bench, std::array<Side, 2>& sides, const Progress& progress);

  // False once a side has failed. A round that the witness would have again is not counted.
  bool play();
  // Every launch of a worker is either quick or slow, by 0.13 µs on Hopper, which can swamp the
  // ratio of two kernels of many launches. This drops the rounds whose workers differed so, and
  // starts workers for each later round until two are alike.
  void keep_to_like_workers();

  [[nodiscard]] std::size_t count() const { return rounds_.size(); }
  [[nodiscard]] RatioOf overall(double threshold, bool last_look) const;
  [[nodiscard]] std::vector<RatioOf> cases(double threshold) const;

 private:
  using Workers = std::array<std::unique_ptr<WorkerProcess>, 2>;
  struct Figures {
    double base_us = 0;
    double new_us = 0;
    double log_ratio = 0;
  };
  struct Round {
    std::vector<Figures> figures;  // of each case, and last of the score
    bool had_like_workers = false;
  };

  [[nodiscard]] const std::vector<Case>& ranked() const { return sides_[0].job.plan.ranked; }
  Workers start_workers();
  // Nothing where a side failed, or the witness would have the round again.
  std::optional<Figures> play_case(Workers& workers, const Case& c);
  [[nodiscard]] Figures score(const std::vector<Figures>& cases) const;
  [[nodiscard]] RatioOf summary(std::size_t index, const std::string& name, double threshold,
                                bool last_look) const;

  Bench& bench_;
  std::array<Side, 2>& sides_;
  const Progress& progress_;
  Witness witness_;
  std::vector<Round> rounds_;
  std::size_t begun_ = 0;
  bool matches_workers_ = false;
};

}  // namespace podium
