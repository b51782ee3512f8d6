// The tuned and the accurate factorizations, in every regime and on every way through them.
#include "core/text.h"
#include "submission/toolchain.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

// tuned.cu answers to the contest's gate, and accurate.cu to the strict one.
class GpuFactorization : public GpuWorkspace, public ::testing::WithParamInterface<std::string> {
 protected:
  void expect_pass(const std::string& problem, const Words& cases) {
    expect_file_passes(shipped("kernels/" + problem + "/" + GetParam() + ".cu"), cases);
  }

  // The kernel is told of, and held to, the 100 KiB of compute capabilities 8.9 and 12.0.
  void expect_pass_in_less_shared_memory(const std::string& problem, const Words& cases) {
    fs::copy(shipped("kernels"), path("kernels"), fs::copy_options::recursive);
    const std::string launch = "kernels/common/launch.cuh";
    write(launch, R"(#pragma once
      #include <cuda_runtime.h>
      #include <cstdlib>
      inline void report_less(int* value, cudaDeviceAttr attribute, int device) {
        cudaDeviceGetAttribute(value, attribute, device);
        if (attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor) *value = 100 * 1024;
      }
      inline void allow_less(auto* kernel, cudaFuncAttribute attribute, int value) {
        if (value > 99 * 1024) std::abort();
        cudaFuncSetAttribute(kernel, attribute, value);
      }
      #define cudaDeviceGetAttribute report_less
      #define cudaFuncSetAttribute allow_less
      )" + read(launch));
    expect_file_passes("kernels/" + problem + "/" + GetParam() + ".cu", cases);
  }

  // The driver then makes this card's code from the PTX for compute capability 8.0.
  void build_as_for_ampere() {
    write("toolkit/bin/nvcc", fmt::format(R"(#!/bin/sh
for word; do
  shift
  case $word in arch=compute_*) word=arch=compute_80,code=compute_80; esac
  set -- "$@" "$word"
done
exec {} "$@"
)",
                                          shell_quote(cuda_compiler().program.string())));
    fs::permissions(path("toolkit/bin/nvcc"), fs::perms::owner_all);
    fs::create_directory_symlink(cuda_library_folder(), path("toolkit/lib64"));
    environment["CUDACXX"] = path("toolkit/bin/nvcc");
  }

  void expect_short_audit_passes(const std::string& problem) {
    Words arguments{"audit",     "kernels/" + problem + "/" + GetParam() + ".cu",
                    "--budget",  "120",
                    "--timeout", "120"};
    if (GetParam() == "accurate") arguments.emplace_back("--strict");
    expect_verdict(podium_json(arguments), "pass");
  }

  void expect_file_passes(const std::string& file, const Words& cases) {
    Words arguments{"run",  file,        "--mode",
                    "test", "--timeout", "120"};  // for the driver's compiler
    if (GetParam() == "accurate") arguments.emplace_back("--strict");
    for (const auto& c : cases) arguments = arguments + Words{"--case", c};
    expect_verdict(podium_json(arguments), "pass");
  }
};

TEST_P(GpuFactorization, CholeskyPassesThePublishedTests) { expect_pass("cholesky", {}); }

TEST_P(GpuFactorization, CholeskyIsRightOnBothSidesOfEveryRegime) {
  Words cases;
  for (const int edge : {1, 32, 48, 64, 96, 128, 255, 256, 6144, 12288}) {
    for (const int n : {edge, edge + 1})
      cases.push_back(fmt::format("batch={},n={},family=dense", n <= 256 ? 11 : 1, n));
  }
  expect_pass("cholesky", cases);
}

TEST_P(GpuFactorization, CholeskyIsRightWithRowsThatDoNotFillTheirTiles) {
  Words cases;
  for (const int n : {36, 60, 62, 63, 84, 95, 124, 127, 132, 252, 260, 1000})
    cases.push_back(fmt::format("batch=11,n={},family=dense", n));
  expect_pass("cholesky", cases);
}

TEST_P(GpuFactorization, CholeskyIsRightInStaggeredGroupsAndBatchedPanels) {
  expect_pass("cholesky", {"batch=301,n=257,family=dense", "batch=67,n=640,family=lowrank",
                           "batch=2,n=6200,family=dense"});
}

// At cond 5 fp16 is not enough, and at cond 12 the matrix is singular in fp32 and needs the shift.
TEST_P(GpuFactorization, CholeskyFactorsHardMatricesAgain) {
  Words cases;
  for (const int n : {19, 48, 64, 77, 100, 150, 256, 320, 777, 6400}) {
    for (const int cond : {5, 12})
      cases.push_back(
          fmt::format("batch={},n={},family=lowrank,cond={}", n < 1000 ? 5 : 1, n, cond));
  }
  expect_pass("cholesky", cases);
}

TEST_P(GpuFactorization, CholeskyIsRightInLessSharedMemory) {
  Words cases;
  for (const int n : {32, 64, 128, 255, 512, 777, 6400})
    cases.push_back(fmt::format("batch={},n={},family=lowrank,cond=5", n < 1000 ? 67 : 1, n));
  expect_pass_in_less_shared_memory("cholesky", cases);
}

TEST_P(GpuFactorization, QrPassesThePublishedTests) { expect_pass("qr", {}); }

TEST_P(GpuFactorization, QrIsRightOnBothSidesOfEveryRegime) {
  Words cases;
  for (const int edge : {1, 32, 47, 256, 384, 447, 512, 1024, 2048, 4096, 8192}) {
    for (const int n : {edge, edge + 1})
      cases.push_back(fmt::format("batch={},n={},family=mixed", n < 4096 ? 3 : 1, n));
  }
  expect_pass("qr", cases);
}

TEST_P(GpuFactorization, QrIsRightWithMoreStripsThanTheDeviceHolds) {
  expect_pass("qr", {"batch=641,n=513,family=mixed", "batch=9,n=2049,family=mixed"});
}

// These need split products, steps taken column by column, or none at all for a strip of zeros.
TEST_P(GpuFactorization, QrAdaptsToHardStrips) {
  Words cases;
  for (const int n : {177, 512, 2049}) {
    for (const char* family : {"band", "rowscale", "nearcollinear", "rankdef"})
      cases.push_back(fmt::format("batch=2,n={},family={},cond=12,scale=1e-6", n, family));
  }
  expect_pass("qr", cases);
}

TEST_P(GpuFactorization, QrIsRightInLessSharedMemory) {
  Words cases;
  for (const int n : {32, 256, 384, 512, 1024, 2048, 2049, 4097})
    cases.push_back(fmt::format("batch={},n={},family=mixed", n < 4096 ? 3 : 1, n));
  expect_pass_in_less_shared_memory("qr", cases);
}

TEST_P(GpuFactorization, CholeskyIsRightAsBuiltForAmpere) {
  build_as_for_ampere();
  expect_pass_in_less_shared_memory("cholesky", {});
  expect_short_audit_passes("cholesky");
}

TEST_P(GpuFactorization, QrIsRightAsBuiltForAmpere) {
  build_as_for_ampere();
  expect_pass("qr", {"batch=3,n=384,family=mixed", "batch=3,n=512,family=mixed",
                     "batch=3,n=1025,family=mixed"});
  expect_pass_in_less_shared_memory("qr", {});
  expect_short_audit_passes("qr");
}

INSTANTIATE_TEST_SUITE_P(Each, GpuFactorization, ::testing::Values("tuned", "accurate"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace podium::test
