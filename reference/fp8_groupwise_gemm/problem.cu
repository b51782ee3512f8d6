// c = a·bᵀ on FP8 operands with an fp32 scale per 1×128 group of a and 128×128 block of b.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <numeric>

#include "common/elementwise.cuh"
#include "common/random.cuh"

namespace podium::reference::fp8_groupwise_gemm {

constexpr Index kDepth = 128;
constexpr float kLargestE4m3 = 448;

// One matrix of a or of b.
struct Operand {
  __nv_fp8_e4m3* values;
  float* scales;
  Index rows;
  Index k;
  Index rows_per_scale;
  Index scale_row_stride;
  Index scale_depth_stride;

  [[nodiscard]] __host__ __device__ float& scale(Index row, Index p) const {
    return scales[row / rows_per_scale * scale_row_stride + p / kDepth * scale_depth_stride];
  }
  __host__ __device__ double operator()(Index row, Index p) const {
    return static_cast<double>(static_cast<float>(values[row * k + p])) * scale(row, p);
  }
};

struct Tensors {
  Tensors(const Instance& instance, Index matrix)
      : m(instance.axis("m")), n(instance.axis("n")), k(instance.axis("k")) {
    const Index l = instance.axis("l");
    const Index depth = k / kDepth;
    const Index blocks = (n + kDepth - 1) / kDepth;
    a = {instance.data<__nv_fp8_e4m3>("a", DType::e4m3, {l, m, depth * kDepth}) + matrix * m * k,
         instance.data<float>("scales_a", DType::f32, {l, depth, m}) + matrix * depth * m,
         m,
         k,
         1,
         1,
         m};
    b = {instance.data<__nv_fp8_e4m3>("b", DType::e4m3, {l, n, k}) + matrix * n * k,
         instance.data<float>("scales_b", DType::f32, {l, blocks, depth}) + matrix * blocks * depth,
         n,
         k,
         kDepth,
         depth,
         1};
    c = instance.data<__nv_bfloat16>("c", DType::bf16, {l, m, n});
  }

  Index m, n, k;
  Operand a{}, b{};
  __nv_bfloat16* c;
};

// The normal numbers are drawn twice: for each scale, and then for the values under it.
void quantise_normal(Device& device, const Operand& x, Random random) {
  const Index depth = x.k / kDepth;
  const OwnedMatrices owner(device, 1, x.rows, depth);
  const Matrices largest = owner.view();
  assign(
      device, largest, PODIUM_LAMBDA(Index, Index row, Index block) {
        float most = 0;
        for (Index group = 0; group < kDepth / 4; ++group) {
          float values[4];
          random.normals((row * depth + block) * (kDepth / 4) + group, values);
          for (const float value : values) most = fmaxf(most, fabsf(value));
        }
        return most;
      });
  for_each(
      device, 1, (x.rows + x.rows_per_scale - 1) / x.rows_per_scale, depth,
      PODIUM_LAMBDA(Index, Index band, Index block) {
        const Index first = band * x.rows_per_scale;
        double most = 0;
        for (Index row = first; row < x.rows && row < first + x.rows_per_scale; ++row)
          most = fmax(most, largest(0, row, block));
        x.scale(first, block * kDepth) = static_cast<float>(most) / kLargestE4m3;
      });
  for_each(
      device, 1, x.rows, x.k / 4, PODIUM_LAMBDA(Index, Index row, Index group) {
        float values[4];
        random.normals(row * (x.k / 4) + group, values);
        const float scale = x.scale(row, 4 * group);
        for (int i = 0; i < 4; ++i)
          x.values[row * x.k + 4 * group + i] = __nv_fp8_e4m3(values[i] / scale);
      });
}

double root_mean_square(Device& device, const Matrices& x) {
  const OwnedMatrices sums(device, 1, 1, x.cols);
  device.fill(sums.view().data, 0, x.cols * sizeof(double));
  add_column_sums(
      device, sums.view(), x.rows,
      PODIUM_LAMBDA(Index, Index i, Index j) { return x(0, i, j) * x(0, i, j); });
  const auto columns = download(device, sums.view().data, x.cols);
  return std::sqrt(std::accumulate(columns.begin(), columns.end(), 0.0) /
                   static_cast<double>(x.rows * x.cols));
}

class Fp8GroupwiseGemm final : public Problem {
 public:
  void generate(const Instance& instance, std::uint64_t key) const override {
    if (instance.input().family != "normal") instance.unknown_family();
    for (unsigned matrix = 0; matrix < instance.axis("l"); ++matrix) {
      const Tensors t(instance, matrix);
      quantise_normal(instance.device(), t.a, Random(key, 2 * matrix));
      quantise_normal(instance.device(), t.b, Random(key, 2 * matrix + 1));
    }
  }

  [[nodiscard]] Check check(const Instance& instance) const override {
    Check check;
    for (Index matrix = 0; matrix < instance.axis("l"); ++matrix) {
      const Tensors t(instance, matrix);
      const OwnedMatrices expected = product(instance, t.m, t.n, t.k, t.a, t.b);
      const double absolute =
          instance.gate("of_rms") * root_mean_square(instance.device(), expected.view());
      compare_elements(instance, "c", t.c, matrix, expected.view(),
                       {absolute, instance.gate("relative"), true}, check);
    }
    return check;
  }
};

const Registration kRegistered("fp8_groupwise_gemm", std::make_unique<Fp8GroupwiseGemm>());

}  // namespace podium::reference::fp8_groupwise_gemm
