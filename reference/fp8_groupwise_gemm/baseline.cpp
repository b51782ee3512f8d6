//!POPCORN leaderboard fp8_groupwise_gemm
#include <podium/fp8_groupwise_gemm.h>

#include "../vendor/eigen.h"

using namespace vendor;

void custom_kernel(const podium::fp8_groupwise_gemm::Args& args) {
  const Index depth = args.k / 128;
  const Index bands = (args.n + 127) / 128;
  for (Index batch = 0; batch < args.l; ++batch) {
    const Matrix a = decode(args.m, args.k, [&](Index i, Index p) {
      return args.a[(batch * args.m + i) * args.k + p] *
             args.scales_a[(batch * depth + p / 128) * args.m + i];
    });
    const Matrix b = decode(args.n, args.k, [&](Index j, Index p) {
      return args.b[(batch * args.n + j) * args.k + p] *
             args.scales_b[(batch * bands + j / 128) * depth + p / 128];
    });
    store(a * b.transpose(), args.c + batch * args.m * args.n);
  }
}
