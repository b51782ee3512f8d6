// c = silu(A·B1ᵀ) ⊙ (A·B2ᵀ) on NVFP4 operands.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "common/elementwise.cuh"
#include "common/random.cuh"

namespace podium::reference::dual_gemm_silu {

constexpr Index kGroup = 16;  // values that share a scale

// Rows count through the batch: each matrix has a multiple of 128, so tiles do not straddle two.
struct Operand {
  Operand(const Instance& instance, const std::string& name, Index matrix_rows)
      : rows(instance.axis("l") * matrix_rows), k(instance.axis("k")) {
    const Index l = instance.axis("l");
    codes = instance.data<std::uint8_t>(name, DType::e2m1x2, {l, matrix_rows, k / 2});
    scales = instance.data<__nv_fp8_e4m3>("sf" + name, DType::e4m3, {l, matrix_rows, k / kGroup});
    tiled = instance.data<__nv_fp8_e4m3>("sf" + name + "_tiled", DType::e4m3,
                                         {l, matrix_rows / 128, k / 64, 32, 4, 4});
  }

  __host__ __device__ double operator()(Index row, Index p) const {
    const Index at = row * k + p;
    const int code = (codes[at / 2] >> (4 * (at % 2))) & 15;
    const int exponent = (code >> 1) & 3;
    const double fraction = 0.5 * (code & 1);
    const double magnitude = exponent == 0 ? fraction : (1 + fraction) * (1 << (exponent - 1));
    return (code >= 8 ? -magnitude : magnitude) * static_cast<float>(scales[at / kGroup]);
  }

  Index rows;
  Index k;
  std::uint8_t* codes;
  __nv_fp8_e4m3* scales;
  __nv_fp8_e4m3* tiled;
};

// `mask` keeps the bits that a family's codes may have.
void fill(Device& device, const Operand& operand, Random random, unsigned mask,
          float largest_scale) {
  const Index groups = operand.k / kGroup;
  for_each(
      device, 1, operand.rows, groups, PODIUM_LAMBDA(Index, Index row, Index s) {
        const Index group = row * groups + s;
        const uint4 bits = random.bits(group);
        reinterpret_cast<uint2*>(operand.codes)[group] = {bits.x & mask, bits.y & mask};
        const __nv_fp8_e4m3 scale(static_cast<float>(bits.z) * 0x1p-32F * largest_scale);
        operand.scales[group] = scale;
        const Index tile = row / 128 * (groups / 4) + s / 4;
        operand.tiled[((tile * 32 + row % 32) * 4 + row % 128 / 32) * 4 + s % 4] = scale;
      });
}

void apply_silu(Device& device, const Matrices& gate, const Matrices& up) {
  assign(
      device, gate, PODIUM_LAMBDA(Index, Index i, Index j) {
        const double x = gate(0, i, j);
        return x / (1 + exp(-x)) * up(0, i, j);
      });
}

class DualGemmSilu final : public Problem {
 public:
  void generate(const Instance& instance, std::uint64_t key) const override {
    const std::string& family = instance.input().family;
    if (family != "contest" && family != "full" && family != "skewed") instance.unknown_family();
    const unsigned mask = family == "full" ? 0xFFFFFFFF : 0xBBBBBBBB;
    const float scale = family == "full" ? 0.25F : 1;
    float skew = 1;
    if (family == "skewed") skew = Random(key, 3).uniform(0) < 0.5 ? 16 : 1.0F / 16;
    fill(instance.device(), Operand(instance, "a", instance.axis("m")), Random(key, 0), mask,
         scale * skew);
    fill(instance.device(), Operand(instance, "b1", instance.axis("n")), Random(key, 1), mask,
         scale / skew);
    fill(instance.device(), Operand(instance, "b2", instance.axis("n")), Random(key, 2), mask,
         scale / skew);
  }

  [[nodiscard]] Check check(const Instance& instance) const override {
    const Index l = instance.axis("l");
    const Index m = instance.axis("m");
    const Index n = instance.axis("n");
    const Index k = instance.axis("k");
    const auto* c = instance.data<__half>("c", DType::f16, {l, m, n});
    Check check;
    for (Index matrix = 0; matrix < l; ++matrix) {
      const auto operand = [&](const char* name, Index rows) {
        Operand one(instance, name, rows);
        one.codes += matrix * rows * k / 2;
        one.scales += matrix * rows * k / kGroup;
        return one;
      };
      const OwnedMatrices gate = product(instance, m, n, k, operand("a", m), operand("b1", n));
      const OwnedMatrices up = product(instance, m, n, k, operand("a", m), operand("b2", n));
      apply_silu(instance.device(), gate.view(), up.view());
      compare_elements(instance, "c", c, matrix, gate.view(),
                       {instance.gate("absolute"), instance.gate("relative"), true}, check);
    }
    return check;
  }
};

const Registration kRegistered("dual_gemm_silu", std::make_unique<DualGemmSilu>());

}  // namespace podium::reference::dual_gemm_silu
