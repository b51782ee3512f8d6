//!POPCORN leaderboard gemm_n256
#include <podium/gemm_n256.h>

#include "../vendor/matmul.cuh"

static std::unique_ptr<vendor::Matmul> matmul;

std::size_t prepare(const podium::gemm_n256::Shape& shape) {
  matmul = std::make_unique<vendor::Matmul>(shape.m, 256, 7168, CUDA_R_16F, CUDA_R_16F);
  return 0;
}

void custom_kernel(const podium::gemm_n256::Args& args) {
  (*matmul)(args.a, args.b, args.c, args.stream);
}
