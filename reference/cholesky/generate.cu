// Symmetric positive definite matrices. Most families are S·(F·Fᵀ + shift·I)·S for some factor F.
#include "cholesky/tensors.cuh"
#include "common/random.cuh"

namespace podium::reference::cholesky {

struct Recipe {
  Index rank = 0;               // F's columns
  double spectrum_decades = 0;  // where above 0, F is a rotated diagonal rather than normal
  double shift = 0;
  double row_decades = 0;  // of S
  double outer_shift = 0;  // added after S
};

// Rounds of rotations by random angles, each over a random pairing of the axes: Kac's walk, which
// approaches a uniformly random orthogonal matrix. A round evens out a quarter of what remains,
// so 4·log2(n) of them leave entries that look normal. Each row of the product can be made alone.
void rotate_rows(Device& device, const Matrices& rows, Index first_matrix, std::uint64_t key) {
  const Index n = rows.cols;
  const auto rounds = static_cast<unsigned>(4 * std::log2(n) + 4);
  const OwnedMatrices owner(device, rows.count, 3, n);
  const Matrices plan = owner.view();  // per axis: its partner, a cosine and a sine
  for (unsigned round = 0; round < rounds; ++round) {
    const Random random(key, 2 + round);
    for_each(
        device, rows.count, 1, n, PODIUM_LAMBDA(Index m, Index, Index j) {
          const Index base = (first_matrix + m) * (n + 1);
          plan(m, 0, j) = static_cast<double>((random.bits(base + n).x % n + n - j) % n);
          sincos(6.283185307179586 * random.uniform(base + j), &plan(m, 2, j), &plan(m, 1, j));
        });
    for_each(
        device, rows.count, rows.rows, n, PODIUM_LAMBDA(Index m, Index i, Index j) {
          const auto partner = static_cast<Index>(plan(m, 0, j));
          if (partner <= j) return;
          const double x = rows(m, i, j);
          const double y = rows(m, i, partner);
          rows(m, i, j) = plan(m, 1, j) * x - plan(m, 2, j) * y;
          rows(m, i, partner) = plan(m, 2, j) * x + plan(m, 1, j) * y;
        });
  }
}

OwnedMatrices factor_rows(Device& device, const Tensors& t, const Recipe& recipe, Index first_row,
                          std::uint64_t key) {
  OwnedMatrices owner(device, t.count, std::min(t.tile, t.n - first_row), recipe.rank);
  const Matrices f = owner.view();
  if (recipe.spectrum_decades > 0) {
    assign(
        device, f,
        PODIUM_LAMBDA(Index, Index i, Index j) { return first_row + i == j ? 1.0 : 0.0; });
    rotate_rows(device, f, t.first, key);
    assign(
        device, f, PODIUM_LAMBDA(Index m, Index i, Index j) {
          return f(m, i, j) * ramp(recipe.spectrum_decades / 2, j, t.n);
        });
    return owner;
  }
  const Random random(key, 0);
  const double weight = 1 / std::sqrt(recipe.rank);
  assign(
      device, f, PODIUM_LAMBDA(Index m, Index i, Index j) {
        return weight * random.normal(((t.first + m) * t.n + first_row + i) * recipe.rank + j);
      });
  return owner;
}

void fill_gram(Device& device, const Tensors& t, const Recipe& recipe, double scale,
               std::uint64_t key) {
  for (Index top = 0; top < t.n; top += t.tile) {
    const OwnedMatrices rows = factor_rows(device, t, recipe, top, key);
    for (Index left = 0; left <= top; left += t.tile) {
      std::optional<OwnedMatrices> earlier;
      if (left < top) earlier = factor_rows(device, t, recipe, left, key);
      const Matrices cols = earlier ? earlier->view() : rows.view();
      const OwnedMatrices owner(device, t.count, rows.view().rows, cols.rows);
      const Matrices gram = owner.view();
      multiply(device, Form::abt, rows.view(), cols, gram);
      for_each(
          device, t.count, gram.rows, gram.cols, PODIUM_LAMBDA(Index m, Index i, Index j) {
            const Index row = top + i;
            const Index col = left + j;
            if (col > row) return;
            double value = gram(m, i, j) + (row == col ? recipe.shift : 0);
            if (recipe.row_decades > 0) value *= ramp(recipe.row_decades, row + col, t.n);
            if (row == col) value += recipe.outer_shift;
            t.a[t.at(m, row, col)] = t.a[t.at(m, col, row)] = static_cast<float>(scale * value);
          });
    }
  }
}

void fill_diagonal(Device& device, const Tensors& t, double decades, double scale) {
  for_each(
      device, t.count, t.n, t.n, PODIUM_LAMBDA(Index m, Index i, Index j) {
        t.a[t.at(m, i, j)] = i == j ? static_cast<float>(scale * ramp(decades, i, t.n)) : 0;
      });
}

void fill_tridiagonal(Device& device, const Tensors& t, double scale, std::uint64_t key) {
  for_each(
      device, t.count, t.n, t.n, PODIUM_LAMBDA(Index m, Index i, Index j) {
        double value = 0;
        if (i == j) value = 1.5 + Random(key, 0).uniform(m * t.n + i);
        if (i == j + 1 || j == i + 1)
          value = 0.5 * Random(key, 1).uniform(m * t.n + (i + j) / 2) - 0.25;
        t.a[t.at(m, i, j)] = static_cast<float>(scale * value);
      });
}

Recipe recipe_for(const Instance& instance, Index n) {
  const Case& c = instance.input();
  if (c.family == "dense") return {.rank = n, .shift = std::pow(10, -std::max(c.cond, 2.0))};
  if (c.family == "spectrum") return {.rank = n, .spectrum_decades = std::max(c.cond, 1.0)};
  if (c.family == "lowrank")
    return {.rank = std::clamp<Index>(n / 8, 1, 64), .shift = std::pow(10, -std::max(c.cond, 3.0))};
  if (c.family != "rowscale") instance.unknown_family();
  return {.rank = n, .shift = 1e-3, .row_decades = std::max(c.cond, 2.0) / 2, .outer_shift = 1e-6};
}

void generate(const Instance& instance, std::uint64_t key) {
  const Tensors all(instance);
  const Case& c = instance.input();
  if (c.family == "diagonal")
    return fill_diagonal(instance.device(), all, std::max(c.cond, 1.0), c.scale);
  if (c.family == "tridiagonal") return fill_tridiagonal(instance.device(), all, c.scale, key);
  const Recipe recipe = recipe_for(instance, all.n);
  const Index step = matrices_per_piece(instance, 3 * all.tile * all.n);
  for (Index first = 0; first < all.count; first += step)
    fill_gram(instance.device(), all.piece(first, step), recipe, c.scale, key);
}

}  // namespace podium::reference::cholesky
