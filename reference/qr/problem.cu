// Checks h and tau by what defines them: the Q that they encode is orthogonal, and Qᵀ·a = R.
#include "common/norms.cuh"
#include "qr/generate.h"

namespace podium::reference::qr {

constexpr Index kPanel = 64;

// Some matrices of the batch.
struct Tensors {
  explicit Tensors(const Instance& instance)
      : count(instance.axis("batch")),
        n(instance.axis("n")),
        a(instance.data<float>("a", DType::f32, {count, n, n})),
        h(instance.data<float>("h", DType::f32, {count, n, n})),
        tau(instance.data<float>("tau", DType::f32, {count, n})) {}

  [[nodiscard]] Tensors piece(Index from, Index most) const {
    Tensors part = *this;
    part.first = from;
    part.count = std::min(most, count - from);
    part.a += from * n * n;
    part.h += from * n * n;
    part.tau += from * n;
    return part;
  }

  [[nodiscard]] __host__ __device__ Index at(Index matrix, Index row, Index col) const {
    return (matrix * n + row) * n + col;
  }
  [[nodiscard]] __host__ __device__ double r(Index m, Index i, Index j) const {
    return i <= j ? h[at(m, i, j)] : 0;
  }

  Index first = 0;
  Index count;
  Index n;
  const float* a;
  const float* h;
  const float* tau;
};

// Multiplies q from the left by the panel of reflectors that starts at column `start`, as
// I − V·T·Vᵀ. Each row of the triangular T follows from Vᵀ·V without the other rows.
void apply_panel(Device& device, const Tensors& t, Index start, const Matrices& q) {
  const Index rows = t.n - start;
  const Index width = std::min(kPanel, rows);
  const OwnedMatrices v(device, t.count, rows, width);
  assign(
      device, v.view(), PODIUM_LAMBDA(Index m, Index i, Index j) {
        if (i <= j) return i == j ? 1.0F : 0.0F;
        return t.h[t.at(m, start + i, start + j)];
      });
  const OwnedMatrices squares(device, t.count, 2 * width, width);
  const Matrices gram = squares.view().block(0, 0, width, width);
  const Matrices t_transposed = squares.view().block(width, 0, width, width);
  multiply(device, Form::atb, v.view(), v.view(), gram);
  for_each(
      device, t.count, 1, width, PODIUM_LAMBDA(Index m, Index, Index i) {
        for (Index j = 0; j < width; ++j) {
          double sum = i == j ? 1 : 0;
          for (Index p = i; p < j; ++p) sum -= t_transposed(m, p, i) * gram(m, j, p);
          t_transposed(m, j, i) = sum * t.tau[m * t.n + start + j];
        }
      });
  const Matrices corner = q.block(start, start, rows, rows);
  const OwnedMatrices vt(device, t.count, rows, width);
  const OwnedMatrices w(device, t.count, width, rows);
  multiply(device, Form::abt, v.view(), t_transposed, vt.view());
  multiply(device, Form::atb, v.view(), corner, w.view());
  multiply(device, Form::ab, vt.view(), w.view(), corner, -1, 1);
}

struct Identity {
  __host__ __device__ double operator()(Index /*matrix*/, Index i, Index j) const {
    return i == j ? 1 : 0;
  }
};

// The row at which a column of a matrix of differences is largest, and the difference there.
std::pair<Index, double> worst_row(Device& device, const Matrices& differences, Index m, Index j) {
  const Index i = find_largest(
                      device, differences.rows,
                      PODIUM_LAMBDA(Index row) { return fabs(differences(m, row, j)); })
                      .index;
  return {i, download_one(device, &differences(m, i, j))};
}

void check_piece(const Instance& instance, const Tensors& t, Check& check) {
  Device& device = instance.device();
  const OwnedMatrices q(device, t.count, t.n, t.n);
  assign(device, q.view(), Identity{});
  for (Index start = (t.n - 1) / kPanel * kPanel; start >= 0; start -= kPanel)
    apply_panel(device, t, start, q.view());

  const OwnedMatrices a(device, t.count, t.n, t.n);
  const OwnedMatrices difference(device, t.count, t.n, t.n);
  assign(device, a.view(), PODIUM_LAMBDA(Index m, Index i, Index j) { return t.a[t.at(m, i, j)]; });
  assign(
      device, difference.view(), PODIUM_LAMBDA(Index m, Index i, Index j) { return t.r(m, i, j); });
  multiply(device, Form::atb, q.view(), a.view(), difference.view(), -1, 1);
  const auto describe_r = [&](Index m, Index j) {
    const auto [i, excess] = worst_row(device, difference.view(), m, j);
    const double value = i <= j ? download_one(device, t.h + t.at(m, i, j)) : 0;
    return fmt::format("R[{}, {}] is {:.7g}, expected {:.7g}", i, j, value, value - excess);
  };
  NormGate{"residual", "‖R − Qᵀ·a‖", norms_of(device, t.count, t.n, difference.view()),
           norms_of(device, t.count, t.n, a.view()), describe_r}
      .apply(instance, t.first, check);

  assign(device, difference.view(), Identity{});
  multiply(device, Form::atb, q.view(), q.view(), difference.view(), 1, -1);
  const auto describe_q = [&](Index m, Index j) {
    const auto [i, excess] = worst_row(device, difference.view(), m, j);
    return fmt::format("(Qᵀ·Q)[{}, {}] is {:.7g}, expected {}", i, j, Identity{}(m, i, j) + excess,
                       Identity{}(m, i, j));
  };
  NormGate{"orthogonality",
           "‖Qᵀ·Q − I‖",
           norms_of(device, t.count, t.n, difference.view()),
           {},
           describe_q}
      .apply(instance, t.first, check);
}

// R is unique, up to the sign of each row, where a has full rank to fp32's precision.
std::optional<double> distance_of_one(Device& device, const Tensors& t) {
  const OwnedMatrices owner(device, 1, t.n, t.n);
  const Matrices transposed = owner.view();
  assign(device, transposed, PODIUM_LAMBDA(Index, Index i, Index j) { return t.a[t.at(0, j, i)]; });
  factor_qr(device, transposed.data, t.n);
  const double size =
      norms_of(
          device, 1, t.n,
          PODIUM_LAMBDA(Index, Index i, Index j) { return i <= j ? transposed(0, j, i) : 0; })[0]
          .value;
  if (find_largest(
          device, t.n, PODIUM_LAMBDA(Index i) { return size / fabs(transposed(0, i, i)); })
          .value > 0x1p23)
    return std::nullopt;
  const auto difference = PODIUM_LAMBDA(Index, Index i, Index j) {
    const double sign = copysign(1.0, transposed(0, i, i) * t.r(0, i, i));
    return i <= j ? t.r(0, i, j) - sign * transposed(0, j, i) : 0;
  };
  return norms_of(device, 1, t.n, difference)[0].value / size;
}

class Qr final : public Problem {
 public:
  void generate(const Instance& instance, std::uint64_t key) const override {
    qr::generate(instance, key);
  }

  [[nodiscard]] Check check(const Instance& instance) const override {
    const Tensors all(instance);
    std::string fault = first_not_finite(instance, "h", all.h);
    if (fault.empty()) fault = first_not_finite(instance, "tau", all.tau);
    if (!fault.empty()) return outright_failure(instance, "residual", fault);
    Check check;
    const Index step = matrices_per_piece(instance, 3 * all.n * all.n);
    for (Index first = 0; first < all.count; first += step)
      check_piece(instance, all.piece(first, step), check);
    return check;
  }

  [[nodiscard]] std::optional<double> reference_distance(const Instance& instance) const override {
    return largest_distance(instance.device(), Tensors(instance), distance_of_one);
  }
};

const Registration kRegistered("qr", std::make_unique<Qr>());

}  // namespace podium::reference::qr
