// Square matrices that are hard for QR in different ways. Every element is a formula of its place.
#include "qr/generate.h"

#include "common/random.cuh"

namespace podium::reference::qr {

// "mixed" draws from dense and the six that start at rankdef.
enum class Family : std::uint8_t {
  dense,
  upper,
  diagonal,
  rankdef,
  nearrank,
  clustered,
  band,
  nearcollinear,
  rowscale,
  mixed
};
constexpr auto names_of(Family) {
  return std::array{"dense",     "upper", "diagonal",      "rankdef",  "nearrank",
                    "clustered", "band",  "nearcollinear", "rowscale", "mixed"};
}

struct Elements {
  static constexpr double kEps = 0x1p-23;

  Family family;
  Index batch;
  Index n;
  double cond;
  std::uint64_t key;

  // One matrix is always dense and, in a batch of two or more, another never is.
  [[nodiscard]] __host__ __device__ Family family_of(Index m) const {
    if (family != Family::mixed) return family;
    const uint4 places = Random(key, 2).bits(batch);
    const uint4 draw = Random(key, 2).bits(m);
    bool dense = draw.x % 2 == 0;
    if (batch > 1) {
      const Index easy = places.x % batch;
      const Index hard = (easy + 1 + places.y % (batch - 1)) % batch;
      dense = m == easy || (dense && m != hard);
    }
    return dense ? Family::dense
                 : static_cast<Family>(static_cast<unsigned>(Family::rankdef) + draw.y % 6);
  }

  [[nodiscard]] __host__ __device__ double normal(unsigned stream, Index m, Index i,
                                                  Index j) const {
    return Random(key, stream).normal((m * n + i) * n + j);
  }

  // On the diagonal, a line from 1 down to `last`; 0 elsewhere.
  [[nodiscard]] __host__ __device__ double falling(double last, Index i, Index j) const {
    if (i != j) return 0;
    return n == 1 ? 1 : 1 - (1 - last) * static_cast<double>(i) / static_cast<double>(n - 1);
  }

  __host__ __device__ double operator()(Index m, Index i, Index j) const {
    const Index rank = n == 1 ? 1 : 3 * n / 4;
    const double width = fmin(fmax(floor(static_cast<double>(n) / 32), 2.0), 32.0);
    double value = normal(0, m, i, j);
    switch (family_of(m)) {
      case Family::diagonal:
        return i == j ? copysign(ramp(fmax(cond, 2.0), i, n), value) : 0;
      case Family::clustered:
        if (j >= n / 2 - 2 && j <= n / 2 + 1) return value * sqrt(kEps);
        return j >= n / 2 ? value * 4 * kEps : value;
      case Family::rowscale:
        return value * ramp(fmax(cond, 4.0), i, n);
      case Family::upper:
        value = (j >= i ? value : 0) + falling(0.25, i, j);
        break;
      case Family::rankdef:
        if (j >= rank) value = 0;
        break;
      case Family::nearrank:
        if (j >= rank) value = normal(0, m, i, j - rank) + 1e-5 * value;
        break;
      case Family::band:
        value = (fabs(static_cast<double>(i - j)) <= width ? value : 0) + falling(0.5, i, j);
        break;
      case Family::nearcollinear:
        value = normal(1, m, i, 0) + 1e-4 * value;
        break;
      default:
        break;
    }
    return value * ramp(cond, j, n);
  }
};

void generate(const Instance& instance, std::uint64_t key) {
  const auto family = from_name<Family>(instance.input().family);
  if (!family) instance.unknown_family();
  const Index batch = instance.axis("batch");
  const Index n = instance.axis("n");
  auto* a = instance.data<float>("a", DType::f32, {batch, n, n});
  const Elements elements{*family, batch, n, instance.input().cond, key};
  const double scale = instance.input().scale;
  for_each(
      instance.device(), batch, n, n, PODIUM_LAMBDA(Index m, Index i, Index j) {
        a[(m * n + i) * n + j] = static_cast<float>(scale * elements(m, i, j));
      });
}

}  // namespace podium::reference::qr
