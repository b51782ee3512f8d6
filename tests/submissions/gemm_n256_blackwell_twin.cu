//!POPCORN leaderboard gemm_n256
//!PODIUM arch sm_90a
//!PODIUM flags -DNDEBUG
// blackwell.cu's wrapper round CUTLASS's Hopper collectives, so that an H100 can test it.
#include "../../kernels/gemm_n256/collective.cuh"

using namespace collective;

struct Twin : Hopper {
  using Tile = Extents<128, 128, 64>;
  using Cluster = Extents<1, 2, 1>;
  using Schedule = cutlass::gemm::KernelTmaWarpSpecializedCooperative;
};

std::size_t prepare(const podium::gemm_n256::Shape& shape) {
  gemm_n256::gemm<Twin>(without_tensors<gemm_n256::Args>(shape)).check();
  return 0;
}

void custom_kernel(const podium::gemm_n256::Args& args) {
  gemm_n256::gemm<Twin>(args).launch(args.stream);
}
