// The C++ interface. This is linked once to the library itself, and once to the emulated one.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <podium/kernels/cholesky.h>
#include <podium/kernels/gemm.h>
#include <podium/kernels/qr.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace podium::kernels {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : size_(values.size()) {
    cudaMalloc(reinterpret_cast<void**>(&data), size_ * sizeof(T));
    cudaMemcpy(data, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { cudaFree(data); }

  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    cudaMemcpy(values.data(), data, size_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }

  T* data = nullptr;

 private:
  std::size_t size_;
};

template <class Element>
std::vector<float> matrix(int n, const Element& element) {
  std::vector<float> values(std::size_t{1} * n * n);
  for (int i = 0; i < n * n; ++i) values[i] = static_cast<float>(element(i / n, i % n));
  return values;
}

// The factor of min(i, j) + 1 is a triangle of ones.
void expect_ones(Cholesky& plan, int n, Stream stream = nullptr, void* workspace = nullptr) {
  const OnDevice a(matrix(n, [](int i, int j) { return std::min(i, j) + 1; }));
  const OnDevice l(matrix(n, [](int, int) { return -1; }));
  const OnDevice<int> info({-1});
  EXPECT_EQ(plan.run({a.data, l.data, info.data}, stream, workspace).message, "");
  EXPECT_THAT(l.read(), Pointwise(FloatNear(1e-3), matrix(n, [](int i, int j) { return i >= j; })));
  EXPECT_THAT(info.read(), ElementsAre(0));
}

void expect_error(const Status& status, Error error, const char* words) {
  EXPECT_EQ(status.error, error);
  EXPECT_THAT(status.message, HasSubstr(words));
}

class Plans : public ::testing::Test {
  void SetUp() override {
    const Status status = Cholesky({.n = 1}).status();
    if (status.error == Error::unsupported_device) GTEST_SKIP() << status.message;
  }
};

TEST_F(Plans, NameABadShape) {
  expect_error(Cholesky({.batch = -1, .n = 4}).status(), Error::bad_shape, "batch is -1");
  expect_error(Cholesky({.n = 0}).run({}), Error::bad_shape, "n is 0, and must be at least 1");
  expect_error(Cholesky({.n = INT64_MAX}).status(), Error::bad_shape, "fewer than 2^40");
  expect_error(Qr({.m = 1 << 16, .n = 1, .q = Qr::Q::complete}).status(), Error::bad_shape,
               "fewer than 2^31");
  expect_error(Fp8GroupwiseGemm({.m = 1, .n = 16, .k = 64}).status(), Error::bad_shape,
               "k is 64, and must be a multiple of 128");
  EXPECT_TRUE(Qr({.batch = 0, .m = 5, .n = 5}).run({}).ok());
}

TEST_F(Plans, RunAgainInTheirOwnWorkspaceAfterAFailedMatrix) {
  Cholesky plan({.n = 260});
  expect_ones(plan, 260);
  const OnDevice a(
      matrix(260, [](int i, int j) { return std::min({i, j, 99}) + 1 - (i == 100 && j == 100); }));
  const OnDevice l(a.read());
  const OnDevice<int> info({-1});
  EXPECT_TRUE(plan.run({a.data, l.data, info.data}).ok());
  EXPECT_THAT(info.read(), ElementsAre(101));
  expect_ones(plan, 260);
}

TEST_F(Plans, TakeAWorkspaceThatHoldsAnything) {
  Cholesky plan({.n = 260}, {.owns_workspace = false});
  expect_error(plan.run({}), Error::bad_pointer, "workspace is null");
  const OnDevice workspace(std::vector<char>(plan.workspace_bytes(), 1));
  expect_ones(plan, 260, nullptr, workspace.data);
}

TEST_F(Plans, FormQAndR) {
  const OnDevice<float> a({3, 4});
  const OnDevice<float> h({0, 0});
  const OnDevice<float> tau({0});
  const OnDevice<float> q({0, 0, 0, 0});
  EXPECT_TRUE(
      Qr({.m = 2, .n = 1, .q = Qr::Q::complete}).run({a.data, h.data, tau.data, q.data}).ok());
  EXPECT_THAT(h.read(), Pointwise(FloatNear(1e-5), {-5.0, 0.5}));
  EXPECT_THAT(tau.read(), Pointwise(FloatNear(1e-5), {1.6}));
  EXPECT_THAT(q.read(), Pointwise(FloatNear(1e-5), {-0.6, -0.8, -0.8, 0.6}));
}

TEST_F(Plans, NameABadPointerAndWorkAfterwards) {
  Cholesky plan({.n = 2});
  const OnDevice a(std::vector<float>(12));
  expect_error(plan.run({.a = a.data}), Error::bad_pointer, "l is null");
  expect_error(plan.run({a.data + 1, a.data + 8}), Error::bad_pointer, "a must be aligned to 16");
  expect_error(plan.run({a.data, a.data}), Error::bad_pointer, "l must not be a");
  expect_error(Qr({.m = 2, .n = 2}).run({a.data, a.data, a.data + 8}), Error::bad_pointer,
               "h must not be a");
  Cholesky moved = std::move(plan);
  expect_ones(moved, 2);
}

TEST_F(Plans, NameWhatTheMachineLacks) {
  expect_error(Cholesky({.n = 2}, {.device = 99}).status(), Error::unsupported_device,
               "no such GPU");
  expect_error(Cholesky({.batch = 1 << 19, .n = 1024}).status(), Error::out_of_memory,
               "out of memory");
  Cholesky plan({.n = 2});
  expect_ones(plan, 2);
}

TEST_F(Plans, LeaveTheCurrentDeviceAsItWas) {
  Cholesky plan({.n = 2}, {.device = 0});
  const OnDevice<float> a({1, 0, 0, 1});
  const OnDevice l(a.read());
  if (cudaSetDevice(1) != cudaSuccess) GTEST_SKIP() << "needs two GPUs";
  EXPECT_TRUE(plan.run({a.data, l.data}).ok());
  int current = 0;
  cudaGetDevice(&current);
  cudaSetDevice(0);
  EXPECT_EQ(current, 1);
}

TEST_F(Plans, CloseTheirHandlesOnTheirOwnDevice) {
  if (Cholesky({.n = 1}, {.device = 1}).status().error == Error::unsupported_device)
    GTEST_SKIP() << "needs two GPUs";
  const auto handles = make_handles();
  for (const int device : {1, 0, 1}) {
    EXPECT_EQ(Cholesky({.n = 7000}, {device, false, handles}).status().message, "");
    EXPECT_EQ(Qr({.m = 20000, .n = 2}, {device, false}).status().message, "");
  }
  EXPECT_EQ(handles.use_count(), 1);
}

TEST_F(Plans, NeedNoRoomForAPanelThatNobodyReads) {
  EXPECT_LT(Qr({.m = 1000, .n = 3}).workspace_bytes(), 1000 * 3 * sizeof(float));
}

TEST_F(Plans, ServeTwoThreadsOnTwoStreams) {
  const auto work = [](int n) {
    Cholesky plan({.n = n});
    for (int i = 0; i < 3; ++i) expect_ones(plan, n, cudaStreamPerThread);
  };
  const std::jthread other(work, 260);
  work(270);
}

}  // namespace
}  // namespace podium::kernels
