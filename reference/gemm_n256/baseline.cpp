//!POPCORN leaderboard gemm_n256
#include <podium/gemm_n256.h>

#include "../vendor/eigen.h"

using namespace vendor;

void custom_kernel(const podium::gemm_n256::Args& args) {
  constexpr Index kK = 7168;
  const Matrix a = decode(args.m, kK, [&](Index i, Index p) { return args.a[i * kK + p]; });
  const Matrix b = decode(256, kK, [&](Index j, Index p) { return args.b[j * kK + p]; });
  store(a * b.transpose(), args.c);
}
