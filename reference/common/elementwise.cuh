// The checker's parts for problems that are matrix products with a gate on each element.
#pragma once

#include <fmt/format.h>

#include "common/parallel.cuh"
#include "problem/problem.h"

namespace podium::reference {

template <class Value>
struct RowsFrom {
  Index first_row;
  Value value;
  __host__ __device__ double operator()(Index /*matrix*/, Index i, Index p) const {
    return value(first_row + i, p);
  }
};

// a·bᵀ in fp64, where a(row, p) and b(row, p) decode the operands a piece at a time.
template <class A, class B>
OwnedMatrices product(const Instance& instance, Index m, Index n, Index k, const A& a, const B& b) {
  Device& device = instance.device();
  const Index piece_rows =
      std::max<Index>(1, static_cast<Index>(instance.piece_bytes / (2 * sizeof(double))) / k);
  OwnedMatrices result(device, 1, m, n);
  for (Index j = 0; j < n; j += piece_rows) {
    const OwnedMatrices right(device, 1, std::min(piece_rows, n - j), k);
    assign(device, right.view(), RowsFrom<B>{j, b});
    for (Index i = 0; i < m; i += piece_rows) {
      const OwnedMatrices left(device, 1, std::min(piece_rows, m - i), k);
      assign(device, left.view(), RowsFrom<A>{i, a});
      multiply(device, Form::abt, left.view(), right.view(),
               result.view().block(i, j, left.view().rows, right.view().rows));
    }
  }
  return result;
}

// Allows |c − ref| up to the larger, or the sum, of an absolute and a relative part.
struct Allowance {
  double absolute;
  double relative;
  bool added;

  __host__ __device__ double operator()(double expected) const {
    return added ? absolute + relative * fabs(expected) : fmax(absolute, relative * fabs(expected));
  }
};

template <class T>
struct ElementUse {
  const T* actual;
  const double* expected;
  Allowance allowance;

  __host__ __device__ double operator()(Index i) const {
    const double error = fabs(static_cast<float>(actual[i]) - expected[i]);
    return error == 0 ? 0 : error / allowance(expected[i]);
  }
};

// Compares matrix number `matrix` of the output with its contiguous reference.
template <class T>
void compare_elements(const Instance& instance, const std::string& output, const T* data,
                      Index matrix, const Matrices& expected, const Allowance& allowance,
                      Check& check) {
  Device& device = instance.device();
  const Index size = expected.rows * expected.cols;
  const T* actual = data + matrix * size;
  const Largest worst = find_largest(device, size, ElementUse<T>{actual, expected.data, allowance});
  if (instance.wants_errors) {
    const auto largest = [&](Allowance unit) {
      return std::optional(
          find_largest(device, size, ElementUse<T>{actual, expected.data, unit}).value);
    };
    check.max_absolute_error = std::max(check.max_absolute_error, largest({1, 0, true}));
    check.max_relative_error = std::max(check.max_relative_error, largest({1e-8, 1, true}));
  }
  check.gate.keep_worse(worst.value, [&] {
    const double value = static_cast<float>(download_one(device, actual + worst.index));
    const double wanted = download_one(device, expected.data + worst.index);
    return fmt::format("{} is {:.6g}, expected {:.6g}: off by {:.3g} where {:.3g} is allowed",
                       instance.tensor(output).element_name(matrix * size + worst.index), value,
                       wanted, std::abs(value - wanted), allowance(wanted));
  });
}

}  // namespace podium::reference
