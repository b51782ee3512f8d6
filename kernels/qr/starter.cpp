//!POPCORN leaderboard qr
// Householder QR, one column at a time: reflect the column onto its top element, keep the
// reflector below the diagonal, and apply it to the columns on the right.
#include <podium/qr.h>

#include <algorithm>
#include <cmath>

static void factor(float* h, float* tau, std::int64_t n) {
  for (std::int64_t j = 0; j < n; ++j) {
    double below = 0;  // squares of small numbers would vanish in fp32
    for (std::int64_t i = j + 1; i < n; ++i) below += double{h[i * n + j]} * h[i * n + j];
    tau[j] = 0;
    if (below == 0) continue;
    const double top = h[j * n + j];
    const double beta = -std::copysign(std::sqrt(top * top + below), top);
    tau[j] = static_cast<float>((beta - top) / beta);
    h[j * n + j] = static_cast<float>(beta);
    for (std::int64_t i = j + 1; i < n; ++i)
      h[i * n + j] = static_cast<float>(h[i * n + j] / (top - beta));

    for (std::int64_t c = j + 1; c < n; ++c) {
      float dot = h[j * n + c];
      for (std::int64_t i = j + 1; i < n; ++i) dot += h[i * n + j] * h[i * n + c];
      h[j * n + c] -= tau[j] * dot;
      for (std::int64_t i = j + 1; i < n; ++i) h[i * n + c] -= tau[j] * dot * h[i * n + j];
    }
  }
}

void custom_kernel(const podium::qr::Args& args) {
  std::copy_n(args.a, args.batch * args.n * args.n, args.h);
  for (std::int64_t i = 0; i < args.batch; ++i)
    factor(args.h + i * args.n * args.n, args.tau + i * args.n, args.n);
}
