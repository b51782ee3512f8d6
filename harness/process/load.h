#pragma once

namespace podium {

// How many threads, besides the caller, are ready to run on each processor at this moment.
double runnable_per_processor();

}  // namespace podium
