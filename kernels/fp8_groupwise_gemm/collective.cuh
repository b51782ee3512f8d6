// CUTLASS's blockwise-scaled GEMM, which multiplies each 128-deep sum by its two scales in fp32.
// Where m is not a multiple of 4, the scales of a are first copied into padded rows.
#pragma once

#include <podium/fp8_groupwise_gemm.h>

#include "../common/cutlass_gemm.cuh"

namespace fp8_groupwise_gemm {

using podium::fp8_groupwise_gemm::Args;
using podium::fp8_groupwise_gemm::Shape;

struct Math : collective::Product<cutlass::float_e4m3_t, cutlass::bfloat16_t> {
  using LayoutA = cute::tuple<Product::LayoutA, collective::GroupScales::LayoutSFA>;
  using LayoutB = cute::tuple<Product::LayoutB, collective::GroupScales::LayoutSFB>;
};

template <class Config>
auto gemm(const Args& args) {
  using namespace collective;
  const Sizes sizes{args.m, args.n, args.k, args.l};
  return Gemm<Config, Math>(sizes, args.a, args.b, args.c)
      .with_scales(args.scales_a, group_scales_of_a(sizes), args.scales_b,
                   group_scales_of_b(sizes));
}

// Returns the bytes of workspace.
template <class Config>
std::size_t prepare(const Shape& shape) {
  gemm<Config>(collective::without_tensors<Args>(shape)).check();
  return shape.m % 4 == 0
             ? 0
             : shape.l * (shape.k / 128) * collective::padded_rows(shape.m) * sizeof(float);
}

template <class Config>
void launch(Args args) {
  if (args.m % 4 != 0) {
    const std::size_t row_bytes = args.m * sizeof(float);
    cudaMemcpy2DAsync(args.workspace, collective::padded_rows(args.m) * sizeof(float),
                      args.scales_a, row_bytes, row_bytes, args.l * (args.k / 128),
                      cudaMemcpyDeviceToDevice, args.stream);
    args.scales_a = static_cast<const float*>(args.workspace);
  }
  gemm<Config>(args).launch(args.stream);
}

}  // namespace fp8_groupwise_gemm
