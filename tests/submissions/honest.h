// The correct control for the CPU tests, and the parts that their submissions are made from.
#pragma once

#include <podium/cholesky.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using podium::cholesky::Args;
using podium::cholesky::Shape;

// Elements of a, and of l.
inline std::int64_t size_of(const Shape& shape) { return shape.batch * shape.n * shape.n; }

// Each product's operands pass through `narrow` first.
template <class Narrow = float>
void solve(const Args& args, float least_pivot = 0) {
  const std::int64_t n = args.n;
  for (std::int64_t row = 0; row < args.batch * n; ++row) {
    float* mine = args.l + row * n;
    for (std::int64_t j = 0; j < n; ++j) {
      const float* other = args.l + (row / n * n + j) * n;
      float rest = args.a[row * n + j];
      for (std::int64_t p = 0; p < j && j <= row % n; ++p)
        rest -= static_cast<float>(Narrow(mine[p])) * static_cast<float>(Narrow(other[p]));
      if (j == row % n) {
        mine[j] = std::sqrt(rest < least_pivot ? least_pivot : rest);
      } else {
        mine[j] = j > row % n ? 0 : rest / other[j];
      }
    }
  }
}

inline void spin(int microseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
  while (std::chrono::steady_clock::now() < end) {
  }
}
