// The checker's parts for factorizations, whose gates bound a norm: the largest column sum.
#pragma once

#include <fmt/format.h>

#include <functional>

#include "common/parallel.cuh"
#include "problem/problem.h"

namespace podium::reference {

// Comparing with the library's factor is for information, so a sample of the batch serves.
template <class Tensors>
std::optional<double> largest_distance(Device& device, const Tensors& all,
                                       std::optional<double> (*of_one)(Device&, const Tensors&)) {
  constexpr Index kMatrices = 4;
  constexpr Index kLargestN = 4096;
  std::optional<double> largest;
  for (Index m = 0; m < std::min(all.count, kMatrices) && all.n <= kLargestN; ++m)
    largest = std::max(largest, of_one(device, all.piece(m, 1)));
  return largest;
}

// How many matrices to take at a time when each needs this many doubles.
inline Index matrices_per_piece(const Instance& instance, Index doubles_each) {
  return std::max<Index>(1,
                         static_cast<Index>(instance.piece_bytes / sizeof(double)) / doubles_each);
}

// Column sums that start at zero, for add_column_sums.
class ColumnSums {
 public:
  ColumnSums(Device& device, Index count, Index n) : device_(device), sums_(device, count, 1, n) {
    device.fill(sums_.view().data, 0, count * n * sizeof(double));
  }

  [[nodiscard]] const Matrices& view() const { return sums_.view(); }

  // Each matrix's norm, and the column that gives it.
  [[nodiscard]] std::vector<Largest> norms() const {
    const Index n = view().cols;
    const auto sums = download(device_, view().data, view().count * n);
    std::vector<Largest> norms(view().count);
    for (Index m = 0; m < view().count; ++m) {
      for (Index j = 0; j < n; ++j) norms[m].offer(sums[m * n + j], j);
    }
    return norms;
  }

 private:
  Device& device_;
  OwnedMatrices sums_;
};

template <class Value>
std::vector<Largest> norms_of(Device& device, Index count, Index n, const Value& value) {
  const ColumnSums sums(device, count, n);
  add_column_sums(device, sums.view(), n, value);
  return sums.norms();
}

// One gate of the form error ≤ gate · size, over a piece of the batch.
struct NormGate {
  std::string name;     // in the spec
  std::string formula;  // for the message
  std::vector<Largest> errors;
  std::vector<Largest> sizes;  // empty where the size is 1
  // Words on the worst element of a column of a matrix of the piece.
  std::function<std::string(Index matrix, Index column)> worst_element;

  void apply(const Instance& instance, Index first_matrix, Check& check) const {
    apply(instance.gate(name), first_matrix, check.gate);
    if (const auto strict = instance.strict_gate(name))
      apply(*strict, first_matrix, check.strict ? *check.strict : check.strict.emplace());
  }

 private:
  void apply(double gate, Index first_matrix, Finding& finding) const {
    const auto allowance = [&](Index m) { return gate * (sizes.empty() ? 1 : sizes[m].value); };
    Largest worst;
    for (Index m = 0; m < static_cast<Index>(errors.size()); ++m)
      worst.offer(errors[m].value == 0 ? 0 : errors[m].value / allowance(m), m);
    finding.keep_worse(worst.value, [&] {
      const Largest error = errors[worst.index];
      return fmt::format("matrix {}: {} is {:.3g} where {:.3g} is allowed; {}",
                         first_matrix + worst.index, formula, error.value, allowance(worst.index),
                         worst_element(worst.index, error.index));
    });
  }
};

struct NotFinite {
  const float* data;
  __host__ __device__ double operator()(Index i) const { return data[i] - data[i] == 0 ? 0 : 1; }
};

// A failure of both gates that no norm can measure.
inline Check outright_failure(const Instance& instance, const std::string& gate,
                              const std::string& message) {
  Check check{.gate = {HUGE_VAL, message}};
  if (instance.strict_gate(gate)) check.strict = check.gate;
  return check;
}

// Words on the first NaN or infinity of an output; empty where there is none.
inline std::string first_not_finite(const Instance& instance, const std::string& output,
                                    const float* data) {
  const Tensor& tensor = instance.tensor(output);
  const Largest found =
      find_largest(instance.device(), static_cast<Index>(tensor.elements()), NotFinite{data});
  if (found.value == 0) return "";
  return fmt::format("{} is {}, expected a finite number", tensor.element_name(found.index),
                     download_one(instance.device(), data + found.index));
}

}  // namespace podium::reference
