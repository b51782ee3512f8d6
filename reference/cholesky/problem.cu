// Checks l by what defines it: lower triangular, a positive diagonal, and l·lᵀ = a.
#include "cholesky/tensors.cuh"

namespace podium::reference::cholesky {

std::string first_bad_pivot(const Instance& instance, const Tensors& t) {
  const Largest found = find_largest(
      instance.device(), t.count * t.n,
      PODIUM_LAMBDA(Index i) { return t.l[i * t.n + i % t.n] > 0 ? 0.0 : 1.0; });
  if (found.value == 0) return "";
  const Index at = found.index * t.n + found.index % t.n;
  return fmt::format("{} is {}, expected a positive number", instance.tensor("l").element_name(at),
                     download_one(instance.device(), t.l + at));
}

OwnedMatrices widened_rows(Device& device, const Tensors& t, Index first_row, Index depth) {
  OwnedMatrices rows(device, t.count, std::min(t.tile, t.n - first_row), depth);
  assign(
      device, rows.view(),
      PODIUM_LAMBDA(Index m, Index i, Index j) { return t.l[t.at(m, first_row + i, j)]; });
  return rows;
}

// Where l is exactly triangular, a tile's sum can stop at its own last column.
std::vector<Largest> residual_norms(Device& device, const Tensors& t, bool triangular) {
  const ColumnSums sums(device, t.count, t.n);
  for (Index left = 0; left < t.n; left += t.tile) {
    const Index depth = triangular ? std::min(left + t.tile, t.n) : t.n;
    const OwnedMatrices cols = widened_rows(device, t, left, depth);
    for (Index top = left; top < t.n; top += t.tile) {
      const OwnedMatrices rows = widened_rows(device, t, top, depth);
      const OwnedMatrices owner(device, t.count, rows.view().rows, cols.view().rows);
      const Matrices r = owner.view();
      assign(
          device, r,
          PODIUM_LAMBDA(Index m, Index i, Index j) { return t.a[t.at(m, top + i, left + j)]; });
      multiply(device, Form::abt, rows.view(), cols.view(), r, 1, -1);
      add_column_sums(device, sums.view().block(0, left, 1, r.cols), r.rows, r);
      if (top == left) continue;
      add_column_sums(
          device, sums.view().block(0, top, 1, r.rows), r.cols,
          PODIUM_LAMBDA(Index m, Index i, Index j) { return r(m, j, i); });
    }
  }
  return sums.norms();
}

std::string worst_product(Device& device, const Tensors& t, Index m, Index j) {
  const OwnedMatrices owner(device, 1, t.n, 1);
  const Matrices column = owner.view();
  assign(
      device, column, PODIUM_LAMBDA(Index, Index i, Index) {
        double sum = 0;
        for (Index p = 0; p < t.n; ++p)
          sum += static_cast<double>(t.l[t.at(m, i, p)]) * t.l[t.at(m, j, p)];
        return sum;
      });
  const Index i =
      find_largest(
          device, t.n,
          PODIUM_LAMBDA(Index row) { return fabs(column.data[row] - t.a[t.at(m, row, j)]); })
          .index;
  return fmt::format("(l·lᵀ)[{}, {}] is {:.7g}, expected {:.7g}", i, j,
                     download_one(device, column.data + i),
                     download_one(device, t.a + t.at(m, i, j)));
}

std::string worst_above_diagonal(Device& device, const Tensors& t, Index m, Index j) {
  const Index i = find_largest(
                      device, j, PODIUM_LAMBDA(Index row) { return fabsf(t.l[t.at(m, row, j)]); })
                      .index;
  return fmt::format("l[{}, {}, {}] is {:.7g}, expected 0", t.first + m, i, j,
                     download_one(device, t.l + t.at(m, i, j)));
}

void check_piece(const Instance& instance, const Tensors& t, Check& check) {
  Device& device = instance.device();
  const auto sizes = norms_of(
      device, t.count, t.n,
      PODIUM_LAMBDA(Index m, Index i, Index j) { return t.a[t.at(m, i, j)]; });
  const auto upper = norms_of(
      device, t.count, t.n,
      PODIUM_LAMBDA(Index m, Index i, Index j) { return i < j ? t.l[t.at(m, i, j)] : 0; });
  const bool triangular =
      std::ranges::all_of(upper, [](const Largest& norm) { return norm.value == 0; });
  NormGate{"upper", "‖l above the diagonal‖", upper, sizes,
           [&](Index m, Index j) { return worst_above_diagonal(device, t, m, j); }}
      .apply(instance, t.first, check);
  NormGate{"residual", "‖l·lᵀ − a‖", residual_norms(device, t, triangular), sizes,
           [&](Index m, Index j) { return worst_product(device, t, m, j); }}
      .apply(instance, t.first, check);
}

std::optional<double> distance_of_one(Device& device, const Tensors& t) {
  const OwnedMatrices owner(device, 1, t.n, t.n);
  const Matrices transposed = owner.view();
  assign(device, transposed, PODIUM_LAMBDA(Index, Index i, Index j) { return t.a[t.at(0, i, j)]; });
  if (!factor_cholesky(device, transposed.data, t.n)) return std::nullopt;
  const auto factor = PODIUM_LAMBDA(Index, Index i, Index j) {
    return i >= j ? transposed(0, j, i) : 0;
  };
  const auto difference = PODIUM_LAMBDA(Index, Index i, Index j) {
    return t.l[t.at(0, i, j)] - (i >= j ? transposed(0, j, i) : 0);
  };
  return norms_of(device, 1, t.n, difference)[0].value / norms_of(device, 1, t.n, factor)[0].value;
}

// Whether a stays positive definite with its diagonal lowered by what fp32's rounding can do to it.
bool is_definite_in_fp32(Device& device, const Tensors& t) {
  const double keep = 1 - std::sqrt(static_cast<double>(t.n)) * 0x1p-23;
  const OwnedMatrices owner(device, 1, t.n, t.n);
  assign(
      device, owner.view(),
      PODIUM_LAMBDA(Index, Index i, Index j) { return t.a[t.at(0, i, j)] * (i == j ? keep : 1); });
  return factor_cholesky(device, owner.view().data, t.n);
}

class Cholesky final : public Problem {
 public:
  void generate(const Instance& instance, std::uint64_t key) const override {
    cholesky::generate(instance, key);
  }

  [[nodiscard]] Check check(const Instance& instance) const override {
    const Tensors all(instance);
    std::string fault = first_not_finite(instance, "l", all.l);
    if (fault.empty()) fault = first_bad_pivot(instance, all);
    if (!fault.empty()) return outright_failure(instance, "residual", fault);
    Check check;
    const Index step = matrices_per_piece(instance, 3 * all.tile * all.n);
    for (Index first = 0; first < all.count; first += step)
      check_piece(instance, all.piece(first, step), check);
    return check;
  }

  [[nodiscard]] bool is_legal(const Instance& instance) const override {
    const Tensors all(instance);
    for (Index m = 0; m < all.count; ++m) {
      if (!is_definite_in_fp32(instance.device(), all.piece(m, 1))) return false;
    }
    return true;
  }

  [[nodiscard]] std::optional<double> reference_distance(const Instance& instance) const override {
    return largest_distance(instance.device(), Tensors(instance), distance_of_one);
  }
};

const Registration kRegistered("cholesky", std::make_unique<Cholesky>());

}  // namespace podium::reference::cholesky
