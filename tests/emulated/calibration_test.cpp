// The emulator must pass a kernel that passes on an H100, and name the slips in a broken one.
#include <gtest/gtest.h>

#include "emulated/trial.h"
#include "emulated/twins.h"
#include "kernels/gemm_n256/pipelined.cuh"

namespace emulated {
namespace {

using gemm_n256::Args;

// clang-format off
struct Split  { static constexpr int kRows = 64,  kCols = 256, kStages = 5, kSharers = 1, kSplit = 7, kFetchBytes = 128; };
struct Shared { static constexpr int kRows = 192, kCols = 128, kStages = 5, kSharers = 2, kSplit = 1, kFetchBytes = 256; };
// clang-format on

TEST(Emulator, PassesTheKernelThatRanOnAnH100) {
  EXPECT_EQ((Trial{"gemm_n256", "m=53", 132, {1}}.failure(gemm_n256::pipelined::launch<Split>)),
            "");
  EXPECT_EQ((Trial{"gemm_n256", "m=101", 132, {2}}.failure(gemm_n256::pipelined::launch<Shared>)),
            "");
}

enum class Slip : std::uint8_t {
  none,
  wrong_byte_count,
  no_wait_for_load,
  no_fence,
  no_wait_for_product,
  early_overwrite,
  past_the_tile,
  past_the_tensor,
};

// One warpgroup takes 64 columns of c for m = 8, with a single stage.
void plain_gemm(const CUtensorMap& a, const CUtensorMap& b, podium::f16* c, Slip slip) {
  struct Layout {
    podium::f16 b[64][64];
    podium::f16 a[8][64];
    ptx::Mbarrier filled;
  };
  auto& shared = ptx::dynamic_shared<Layout>();
  if (threadIdx.x == 0) shared.filled.init(1);
  float sums[4]{};
  for (int step = 0; step < gemm_n256::kK / 64; ++step) {
    __syncthreads();
    if (threadIdx.x == 0) {
      shared.filled.arrive_expecting(sizeof shared.b + sizeof shared.a +
                                     (slip == Slip::wrong_byte_count ? 16 : 0));
      ptx::load_box(shared.b, b, 64 * static_cast<int>(blockIdx.x), 64 * step, shared.filled);
      ptx::load_box(shared.a, a, 0, 64 * step, shared.filled);
    }
    if (slip != Slip::no_wait_for_load) shared.filled.wait(step % 2);
    if (slip != Slip::no_fence) ptx::wgmma_fence();
    for (int part = 0; part < 8; part += 2) {
      ptx::wgmma_f16(sums, ptx::swizzled_tile(shared.b) + part,
                     ptx::swizzled_tile(shared.a) + part + (slip == Slip::past_the_tile ? 64 : 0));
    }
    ptx::wgmma_commit();
    if (slip == Slip::early_overwrite) {
      ptx::wgmma_wait<1>();
    } else if (slip != Slip::no_wait_for_product) {
      ptx::wgmma_wait<0>();
    }
  }
  const unsigned lane = threadIdx.x % 32;
  const unsigned col = 64 * blockIdx.x + threadIdx.x / 32 * 16 + lane / 4;
  for (int i = 0; i < 4; ++i) c[(lane % 4 * 2 + i % 2) * gemm_n256::kN + col + i / 2 * 8] = sums[i];
  if (slip == Slip::past_the_tensor) c[8 * gemm_n256::kN] = 0;
}

template <Slip kSlip>
void launch_plain(const Args& args) {
  const common::Launch launch{4, 128, 1, 72 * 128 + 8};
  launch(plain_gemm, common::tensor_map(args.a, args.m, gemm_n256::kK, {8, 64}, 128),
         common::tensor_map(args.b, gemm_n256::kN, gemm_n256::kK, {64, 64}, 128), args.c, kSlip);
}

template <Slip kSlip>
void expect_failure(const char* words) {
  const std::string failure = Trial{"gemm_n256", "m=8", 132, {1}}.failure(launch_plain<kSlip>);
  EXPECT_NE(failure.find(words), std::string::npos) << "wanted " << words << ", got " << failure;
}

TEST(Emulator, NamesEachSlip) {
  EXPECT_EQ((Trial{"gemm_n256", "m=8", 132, {1}}.failure(launch_plain<Slip::none>)), "");
  expect_failure<Slip::wrong_byte_count>("deadlock");
  expect_failure<Slip::no_wait_for_load>("more arrivals");
  expect_failure<Slip::no_fence>("no wgmma_fence");
  expect_failure<Slip::no_wait_for_product>("expected");
  expect_failure<Slip::early_overwrite>("changed while in use");
  expect_failure<Slip::past_the_tile>("outside shared memory");
  expect_failure<Slip::past_the_tensor>("outside the outputs");
}

}  // namespace
}  // namespace emulated
