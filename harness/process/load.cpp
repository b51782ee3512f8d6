#include "process/load.h"

#include <algorithm>
#include <fstream>
#include <thread>

namespace podium {

double runnable_per_processor() {
  double average = 0;
  int runnable = 0;
  std::ifstream("/proc/loadavg") >> average >> average >> average >> runnable;
  return std::max(runnable - 1.0, 0.0) / std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace podium
