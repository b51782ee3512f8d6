#pragma once

#include "judge/job.h"

namespace podium::cli {

// The result for a job that needs a GPU on a machine with none. A .cu file is compiled for B200
// and H100, so that its author still learns whether it builds.
Result result_without_gpu(const Job& job);

}  // namespace podium::cli
