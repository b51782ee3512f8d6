#include "worker/marker.h"

namespace podium::worker {

__global__ void marker() {}

void launch_marker(cudaStream_t stream) { marker<<<1, 1, 0, stream>>>(); }

}  // namespace podium::worker
