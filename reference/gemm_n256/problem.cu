// c[m,256] = a[m,7168] · b[256,7168]ᵀ in fp16, on normal inputs.
#include <cuda_fp16.h>

#include "common/elementwise.cuh"
#include "common/random.cuh"

namespace podium::reference::gemm_n256 {

constexpr Index kN = 256;
constexpr Index kK = 7168;

struct Tensors {
  explicit Tensors(const Instance& instance)
      : m(instance.axis("m")),
        a(instance.data<__half>("a", DType::f16, {m, kK})),
        b(instance.data<__half>("b", DType::f16, {kN, kK})),
        c(instance.data<__half>("c", DType::f16, {m, kN})) {}

  Index m;
  __half* a;
  __half* b;
  __half* c;
};

struct Operand {
  const __half* data;
  __host__ __device__ double operator()(Index row, Index p) const {
    return __half2float(data[row * kK + p]);
  }
};

void fill_normal(Device& device, __half* data, Index rows, Random random) {
  for_each(
      device, rows * kK / 4, PODIUM_LAMBDA(Index group) {
        float values[4];
        random.normals(group, values);
        for (int i = 0; i < 4; ++i) data[4 * group + i] = __float2half(values[i]);
      });
}

class GemmN256 final : public Problem {
 public:
  void generate(const Instance& instance, std::uint64_t key) const override {
    if (instance.input().family != "normal") instance.unknown_family();
    const Tensors t(instance);
    fill_normal(instance.device(), t.a, t.m, Random(key, 0));
    fill_normal(instance.device(), t.b, kN, Random(key, 1));
  }

  [[nodiscard]] Check check(const Instance& instance) const override {
    const Tensors t(instance);
    const OwnedMatrices expected = product(instance, t.m, kN, kK, Operand{t.a}, Operand{t.b});
    Check check;
    compare_elements(instance, "c", t.c, 0, expected.view(),
                     {instance.gate("absolute"), instance.gate("relative"), false}, check);
    return check;
  }
};

const Registration kRegistered("gemm_n256", std::make_unique<GemmN256>());

}  // namespace podium::reference::gemm_n256
