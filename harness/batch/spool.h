// The folder, on a file system that all nodes share, through which a batch and its Slurm tasks
// talk. Every file in it appears atomically.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.h"
#include "judge/job.h"

namespace podium::batch {

class Spool {
 public:
  explicit Spool(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  static std::string id_of(const Job& job);

  void put_submission(const Job& job) const;
  [[nodiscard]] Submission submission(const std::string& id) const;
  // Whether it has been put, and has no result yet.
  [[nodiscard]] bool is_waiting(const std::string& id) const;

  void put_result(const std::string& id, const Result& result) const;
  [[nodiscard]] std::vector<std::string> ids_with_results() const;
  // Nothing for a file that cannot be read.
  [[nodiscard]] std::optional<Result> result(const std::string& id) const;
  void remove_result(const std::string& id) const;
  void remove(const std::string& id) const;

  // The ids that each task of a job array is to judge.
  void put_tasks(const std::string& array,
                 const std::vector<std::vector<std::string>>& tasks) const;
  [[nodiscard]] std::vector<std::string> task(const std::string& array, std::size_t index) const;

 private:
  fs::path folder_;
};

}  // namespace podium::batch
