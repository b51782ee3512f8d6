// Number formats, layouts and gates, against examples worked out from the problems' definitions.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <bit>
#include <random>
#include <set>

#include "api/podium/cpu_formats.h"
#include "support/tensors.h"

namespace podium::test {
namespace {

using F16 = cpu::Narrow<std::uint16_t, 5, 10>;
using Bf16 = cpu::Narrow<std::uint16_t, 8, 7>;
using E4m3 = cpu::Narrow<std::uint8_t, 4, 3>;
using Byte = std::uint8_t;

TEST(Formats, KnownCodes) {
  EXPECT_EQ(F16(1).bits, 0x3C00);
  EXPECT_EQ(F16(-65504).bits, 0xFBFF);
  EXPECT_EQ(F16(65520).bits, 0x7C00);
  EXPECT_EQ(F16(0x1p-24F).bits, 1);
  EXPECT_EQ(F16(2049).bits, F16(2048).bits);
  EXPECT_EQ(Bf16(-2).bits, 0xC000);
  EXPECT_EQ(E4m3(1).bits, 0x38);
  EXPECT_EQ(E4m3(1000).bits, 0x7E);
  EXPECT_EQ(E4m3(0x1p-9F).bits, 1);
}

template <class Ours, class Cudas>
void expect_agreement() {
  using Bits = decltype(Ours::bits);
  for (unsigned code = 0; code <= std::numeric_limits<Bits>::max(); ++code) {
    const auto theirs = static_cast<float>(std::bit_cast<Cudas>(static_cast<Bits>(code)));
    const float ours = std::bit_cast<Ours>(static_cast<Bits>(code));
    ASSERT_TRUE(ours == theirs || (std::isnan(ours) && std::isnan(theirs))) << code;
  }
  std::mt19937 random(1);
  for (int i = 0; i < 200'000; ++i) {
    const auto value =
        std::bit_cast<float>(static_cast<std::uint32_t>(random() & (i % 2 == 0 ? ~0U : ~0xFFFU)));
    if (std::isnan(value)) continue;
    ASSERT_EQ(Ours(value).bits, std::bit_cast<Bits>(Cudas(value))) << value;
  }
}

TEST(Formats, TheCpusAgreeWithCudas) {
  expect_agreement<F16, __half>();
  expect_agreement<Bf16, __nv_bfloat16>();
  expect_agreement<E4m3, __nv_fp8_e4m3>();
}

TEST(GemmN256, TheGateIsTheLargerOfItsTwoParts) {
  const Tensors t("gemm_n256", "m=1");
  t.set<F16>("a", {2, 3});
  t.set<F16>("b", {10, 60});
  t.set<F16>("c", {201, 0x1p-8F});
  EXPECT_DOUBLE_EQ(t.check().gate.used, 0.5);
  t.set<F16>("c", {200, 0x1p-6F});
  EXPECT_EQ(t.check().gate.message,
            "c[0, 1] is 0.015625, expected 0: off by 0.0156 where 0.01 is allowed");
}

TEST(DualGemmSilu, AWorkedExample) {
  const Tensors t("dual_gemm_silu", "m=128,n=128,k=256");
  t.set<Byte>("a", {0xB2, 0, 0, 0, 0, 0, 0, 0, 0x07});   // 1, -1.5, and 6 at k = 16
  t.set<Byte>("b1", {0x14, 0, 0, 0, 0, 0, 0, 0, 0x01});  // 2, 0.5, and 0.5
  t.set<Byte>("b2", {0x5E, 0, 0, 0, 0, 0, 0, 0, 0x02});  // -4, 3, and 1
  t.set<Byte>("sfa", {0x38, 0x30});                      // 1, 0.5
  t.set<Byte>("sfb1", {0x40, 0x38});                     // 2, 1
  t.set<Byte>("sfb2", {0x38, 0x28});                     // 1, 0.25
  // A·B1ᵀ = 2·(2 − 0.75) + 0.5·3 = 4 and A·B2ᵀ = −8.5 + 0.125·6 = −7.75; silu(4) = 3.92806.
  t.set<F16>("c", {-30.4424F});
  EXPECT_LT(t.check().gate.used, 0.25);
  t.set<F16>("c", {-30.5F});
  EXPECT_THAT(t.check().gate.message, HasSubstr("c[0, 0, 0] is -30.5, expected -30.4424"));
}

TEST(DualGemmSilu, TheTiledScalesAreThePlainOnesRearranged) {
  const Tensors t("dual_gemm_silu", "m=256,n=128,k=256,l=2");
  const auto plain = t.get<Byte>("sfa");
  const auto tiled = t.get<Byte>("sfa_tiled");
  // Walks [l, m/128, k/64, 32, 4, 4] in storage order.
  for (std::size_t at = 0; at < tiled.size(); ++at) {
    const std::size_t row = at / 2048 * 128 + at / 4 % 4 * 32 + at / 16 % 32;
    ASSERT_EQ(tiled[at], plain[row * 16 + at / 512 % 4 * 4 + at % 4]) << at;
  }
}

TEST(DualGemmSilu, EachFamilyHasItsCodesAndScales) {
  const auto codes = [](const Tensors& t) {
    return std::set(t.get<Byte>("b2").begin(), t.get<Byte>("b2").end());
  };
  const auto top = [](const Tensors& t, const char* name) -> float {
    return std::ranges::max(t.get<E4m3>(name), {}, &E4m3::bits);
  };
  const Tensors contest("dual_gemm_silu", "m=128,n=128,k=256");
  const Tensors full("dual_gemm_silu", "m=128,n=128,k=256,family=full");
  const Tensors skewed("dual_gemm_silu", "m=128,n=128,k=256,family=skewed");
  EXPECT_EQ(codes(contest).size(), 64);
  for (const Byte pair : codes(contest)) EXPECT_TRUE((pair & 7) <= 3 && (pair >> 4 & 7) <= 3);
  EXPECT_EQ(codes(full).size(), 256);
  EXPECT_EQ(top(contest, "sfa"), 1);
  EXPECT_EQ(top(full, "sfb1"), 0.25);
  EXPECT_THAT((std::set{top(skewed, "sfa"), top(skewed, "sfb1"), top(skewed, "sfb2")}),
              ElementsAre(0.0625, 16));
}

TEST(Fp8GroupwiseGemm, AWorkedExample) {
  const Tensors t("fp8_groupwise_gemm", "m=2,n=144,k=256");
  for (const char* name : {"a", "b", "c"}) t.set<Byte>(name);
  t.get<Byte>("a")[256 + 0] = 0x40;               // a[1, 0] = 2
  t.get<Byte>("a")[256 + 128] = 0xB8;             // a[1, 128] = -1
  t.get<Byte>("b")[130 * 256 + 0] = 0x44;         // b[130, 0] = 3
  t.get<Byte>("b")[130 * 256 + 128] = 0x48;       // b[130, 128] = 4
  t.set<float>("scales_a", {100, 0.5, 100, 2});   // [block, row]
  t.set<float>("scales_b", {100, 100, 7, 0.25});  // [band, block]
  t.get<Bf16>("c")[144 + 130] = 0.5 * 7 * 6 - 2 * 0.25 * 4;
  EXPECT_EQ(t.check().gate.used, 0);
  t.get<Bf16>("c")[144 + 130] = 19.125;
  EXPECT_NEAR(t.check().gate.used, 0.125 / (19.0 / 128 + 0.004 * 19 / std::sqrt(288)), 1e-12);
}

TEST(Fp8GroupwiseGemm, EachGroupReachesTheLargestCodeAndIsNormal) {
  const Tensors t("fp8_groupwise_gemm", "m=3,n=144,k=256");
  const auto magnitude = [](Byte code) { return code & 0x7F; };
  for (std::size_t group = 0; group < 6; ++group)
    EXPECT_EQ(
        magnitude(std::ranges::max(t.get<Byte>("a").subspan(128 * group, 128), {}, magnitude)),
        0x7E);
  double squares = 0;
  for (std::size_t at = 0; at < 144 * 256; ++at)
    squares += std::pow(
        t.get<E4m3>("b")[at] * t.get<float>("scales_b")[at / 256 / 128 * 2 + at % 256 / 128], 2);
  EXPECT_NEAR(squares / (144 * 256), 1, 0.03);
}

}  // namespace
}  // namespace podium::test
