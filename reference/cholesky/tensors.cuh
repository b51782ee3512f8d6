#pragma once

#include "common/norms.cuh"

namespace podium::reference::cholesky {

// Some matrices of the batch. A large one is worked through in square tiles of its lower half.
struct Tensors {
  explicit Tensors(const Instance& instance)
      : count(instance.axis("batch")),
        n(instance.axis("n")),
        tile(std::min({n, Index{2048}, matrices_per_piece(instance, 2 * n)})),
        a(instance.data<float>("a", DType::f32, {count, n, n})),
        l(instance.data<float>("l", DType::f32, {count, n, n})) {}

  [[nodiscard]] Tensors piece(Index from, Index most) const {
    Tensors part = *this;
    part.first = from;
    part.count = std::min(most, count - from);
    part.a += from * n * n;
    part.l += from * n * n;
    return part;
  }

  [[nodiscard]] __host__ __device__ Index at(Index matrix, Index row, Index col) const {
    return (matrix * n + row) * n + col;
  }

  Index first = 0;
  Index count;
  Index n;
  Index tile;
  float* a;
  float* l;
};

void generate(const Instance& instance, std::uint64_t key);

}  // namespace podium::reference::cholesky
