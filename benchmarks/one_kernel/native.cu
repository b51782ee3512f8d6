//!POPCORN leaderboard gemm_n256
#include <podium/gemm_n256.h>

#include "kernel.cuh"

void custom_kernel(const podium::gemm_n256::Args& args) {
  launch(args.a, args.b, args.c, static_cast<int>(args.m), args.stream);
}
