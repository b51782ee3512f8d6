// Loops that run on whichever device holds the data, so that each generator and checker is
// written once. Their bodies are PODIUM_LAMBDAs.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "device/cuda_call.h"
#include "linalg/linalg.h"

#define PODIUM_LAMBDA [=] __host__ __device__

namespace podium::reference {

// The largest value of a search, and the lowest index that has it.
struct Largest {
  double value = -1;
  Index index = 0;

  // A NaN counts as infinite.
  __host__ __device__ void offer(double other, Index at) {
    if (other != other) other = HUGE_VAL;
    if (other > value || (other == value && at < index)) *this = {other, at};
  }
};

namespace detail {

constexpr int kThreads = 256;
constexpr Index kRowsPerSum = 64;

inline unsigned blocks_for(Index count, Index most) {
  return static_cast<unsigned>(std::min(count / kThreads + 1, most));
}

template <class Body>
__global__ void for_each_kernel(Index count, Body body) {
  const Index step = Index{gridDim.x} * kThreads;
  for (Index i = Index{blockIdx.x} * kThreads + threadIdx.x; i < count; i += step) body(i);
}

template <class Value>
__global__ void largest_kernel(Index count, Value value, Largest* per_block) {
  __shared__ double values[kThreads];
  __shared__ Index indices[kThreads];
  Largest mine;
  const Index step = Index{gridDim.x} * kThreads;
  for (Index i = Index{blockIdx.x} * kThreads + threadIdx.x; i < count; i += step)
    mine.offer(value(i), i);
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    values[threadIdx.x] = mine.value;
    indices[threadIdx.x] = mine.index;
    __syncthreads();
    if (threadIdx.x < half) mine.offer(values[threadIdx.x + half], indices[threadIdx.x + half]);
    __syncthreads();
  }
  if (threadIdx.x == 0) per_block[blockIdx.x] = mine;
}

template <class Body>
struct ByElement {
  Index rows;
  Index cols;
  Body body;
  __device__ void operator()(Index i) const { body(i / cols / rows, i / cols % rows, i % cols); }
};

template <class Value>
struct Assign {
  Matrices to;
  Value value;
  __host__ __device__ void operator()(Index m, Index i, Index j) const {
    to(m, i, j) = value(m, i, j);
  }
};

template <class Value>
struct AddColumnPart {
  Matrices sums;
  Index rows;
  Value value;
  __host__ __device__ void operator()(Index m, Index part, Index j) const {
    double sum = 0;
    for (Index i = part * kRowsPerSum; i < rows && i < (part + 1) * kRowsPerSum; ++i)
      sum += fabs(value(m, i, j));
#ifdef __CUDA_ARCH__
    atomicAdd(&sums(m, 0, j), sum);
#else
    sums(m, 0, j) += sum;
#endif
  }
};

}  // namespace detail

template <class T>
std::vector<T> download(Device& device, const T* data, Index count) {
  std::vector<T> host(count);
  device.copy(host.data(), data, count * sizeof(T));
  return host;
}

template <class T>
T download_one(Device& device, const T* data) {
  return download(device, data, 1)[0];
}

// body(i) for each i below count, in no order.
template <class Body>
void for_each(Device& device, Index count, const Body& body) {
  if (device.is_cuda()) {
    detail::for_each_kernel<<<detail::blocks_for(count, 1 << 16), detail::kThreads>>>(count, body);
    return check_cuda(cudaGetLastError(), "launch a reference kernel");
  }
  for (Index i = 0; i < count; ++i) body(i);
}

// body(matrix, row, col) for each element of `count` matrices.
template <class Body>
void for_each(Device& device, Index count, Index rows, Index cols, const Body& body) {
  if (device.is_cuda()) {
    const Index total = count * rows * cols;
    detail::for_each_kernel<<<detail::blocks_for(total, 1 << 16), detail::kThreads>>>(
        total, detail::ByElement<Body>{rows, cols, body});
    return check_cuda(cudaGetLastError(), "launch a reference kernel");
  }
  for (Index m = 0; m < count; ++m) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) body(m, i, j);
    }
  }
}

// to(matrix, row, col) = value(matrix, row, col).
template <class Value>
void assign(Device& device, const Matrices& to, const Value& value) {
  for_each(device, to.count, to.rows, to.cols, detail::Assign<Value>{to, value});
}

// Adds the sum of |value(matrix, row, col)| over `rows` rows to sums(matrix, 0, col).
template <class Value>
void add_column_sums(Device& device, const Matrices& sums, Index rows, const Value& value) {
  const Index parts = (rows + detail::kRowsPerSum - 1) / detail::kRowsPerSum;
  for_each(device, sums.count, parts, sums.cols, detail::AddColumnPart<Value>{sums, rows, value});
}

// The largest value(i) for i below count. Values are not negative.
template <class Value>
Largest find_largest(Device& device, Index count, const Value& value) {
  Largest best;
  if (!device.is_cuda()) {
    for (Index i = 0; i < count; ++i) best.offer(value(i), i);
    return best;
  }
  const unsigned blocks = detail::blocks_for(count, 1024);
  const Memory memory = device.allocate(blocks * sizeof(Largest));
  auto* per_block = reinterpret_cast<Largest*>(memory.get());
  detail::largest_kernel<<<blocks, detail::kThreads>>>(count, value, per_block);
  check_cuda(cudaGetLastError(), "launch a reference kernel");
  for (const Largest& found : download(device, per_block, blocks))
    best.offer(found.value, found.index);
  return best;
}

}  // namespace podium::reference
