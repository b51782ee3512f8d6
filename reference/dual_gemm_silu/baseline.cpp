//!POPCORN leaderboard dual_gemm_silu
#include <podium/dual_gemm_silu.h>

#include "../vendor/eigen.h"

using namespace vendor;

void custom_kernel(const podium::dual_gemm_silu::Args& args) {
  for (Index batch = 0; batch < args.l; ++batch) {
    const auto operand = [&](const podium::e2m1x2* codes, const podium::e4m3* scales, Index rows) {
      return decode(rows, args.k, [&](Index i, Index p) {
        const Index at = (batch * rows + i) * args.k + p;
        return podium::e2m1_value(codes, at) * scales[at / 16];
      });
    };
    const Matrix a = operand(args.a, args.sfa, args.m);
    const Matrix gate = a * operand(args.b1, args.sfb1, args.n).transpose();
    const Matrix up = a * operand(args.b2, args.sfb2, args.n).transpose();
    store(gate.array() / (1 + (-gate.array()).exp()) * up.array(),
          args.c + batch * args.m * args.n);
  }
}
