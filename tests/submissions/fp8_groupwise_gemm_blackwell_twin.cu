//!POPCORN leaderboard fp8_groupwise_gemm
//!PODIUM arch sm_90a
//!PODIUM flags -DNDEBUG
// blackwell.cu's wrapper round CUTLASS's Hopper collectives, so that an H100 can test it.
#include "../../kernels/fp8_groupwise_gemm/collective.cuh"

using namespace collective;

struct Twin : Hopper {
  using Tile = Extents<128, 128, 128>;
  using Cluster = Extents<1, 1, 1>;
  using Schedule = cutlass::gemm::KernelTmaWarpSpecializedCooperativeFP8Blockwise;
};

std::size_t prepare(const podium::fp8_groupwise_gemm::Shape& shape) {
  return fp8_groupwise_gemm::prepare<Twin>(shape);
}

void custom_kernel(const podium::fp8_groupwise_gemm::Args& args) {
  fp8_groupwise_gemm::launch<Twin>(args);
}
