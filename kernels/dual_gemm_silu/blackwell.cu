//!POPCORN leaderboard dual_gemm_silu
//!PODIUM arch sm_100a
//!PODIUM flags -DNDEBUG
// Two of CUTLASS's block-scaled NVFP4 GEMMs, which read the tiled scales as they are. The first
// one's epilogue takes the SiLU and leaves it in fp32. The second one's multiplies by that, and
// only then rounds to fp16. Compiled and checked on the host, but never run on a B200.
#include <podium/dual_gemm_silu.h>

#include "../common/cutlass_gemm.cuh"

using namespace collective;
using podium::dual_gemm_silu::Args;
namespace fusion = cutlass::epilogue::fusion;

// 256 rows by 4096 columns then make 128 tiles, nearly one for each multiprocessor.
struct Narrow : OneSm {
  using Tile = Extents<128, 64, 256>;
  using Cluster = Extents<1, 1, 1>;
  using Schedule = cutlass::gemm::KernelTmaWarpSpecialized1SmNvf4Sm100;
};

template <class Result>
struct Nvfp4 : Product<cutlass::float_e2m1_t, Result> {
  using Operand = cutlass::nv_float4_t<cutlass::float_e2m1_t>;
  using Units = cutlass::arch::OpClassBlockScaledTensorOp;

  // Function in fp32, then rounded to the Result.
  template <template <class> class Function, class... Inputs>
  using Apply = fusion::Sm90EVT<
      fusion::Sm90Compute<Function, Result, float, cutlass::FloatRoundStyle::round_to_nearest>,
      Inputs...>;
};

struct Gate : Nvfp4<float> {
  using Fusion = Apply<cutlass::epilogue::thread::SiLu, fusion::Sm90AccFetch>;
};

struct TimesGate : Nvfp4<cutlass::half_t> {
  using Source = float;
  using Fusion = Apply<cutlass::multiplies, fusion::Sm90SrcFetch<Source>, fusion::Sm90AccFetch>;
};

template <class Math>
auto gemm(const Args& args, const void* b, const void* scales_of_b, void* result) {
  const Sizes sizes{args.m, args.n, args.k, args.l};
  return Gemm<Narrow, Math>(sizes, args.a, b, result)
      .with_scales(args.sfa_tiled, tiled_scales_of_a(sizes), scales_of_b, tiled_scales_of_b(sizes));
}

std::size_t prepare(const podium::dual_gemm_silu::Shape& shape) {
  const auto args = without_tensors<Args>(shape);
  gemm<Gate>(args, nullptr, nullptr, nullptr).check();
  gemm<TimesGate>(args, nullptr, nullptr, nullptr).check();
  return shape.l * shape.m * shape.n * sizeof(float);
}

void custom_kernel(const Args& args) {
  gemm<Gate>(args, args.b1, args.sfb1_tiled, args.workspace).launch(args.stream);
  gemm<TimesGate>(args, args.b2, args.sfb2_tiled, args.c)
      .with_source(args.workspace)
      .launch(args.stream);
}
