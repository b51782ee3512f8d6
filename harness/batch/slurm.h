// A batch as Slurm job arrays. Slurm decides what runs where and when.
#pragma once

#include "batch/executor.h"
#include "batch/spool.h"

namespace podium::batch {

struct SlurmOptions {
  std::string partition;
  std::string gres;  // one GPU by default, if any job is for one
  std::vector<std::string> sbatch_options;
  std::size_t per_task = 8;
  // What each task runs; the name of its array is added as the last argument.
  std::vector<std::string> task_command;
};

// Results already in the spool are taken without running their jobs again. `job_for` makes a job
// from a spooled submission, since jobs are not kept in memory while they wait. The arrays are
// cancelled when this returns, throws or is killed.
void run_on_slurm(const Work& work, const std::function<Job(Submission)>& job_for,
                  const Spool& spool, const SlurmOptions& options, const Progress& progress);

// The most tasks in one array, from the output of "scontrol show config".
std::size_t array_limit(std::string_view config);

}  // namespace podium::batch
