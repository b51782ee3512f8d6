// Up to 64 rows and columns, of any shape: a lane keeps whole columns in registers, in plain fp32.
//
// A step's pivot column goes round through shared memory. Each lane then has its own columns' dot
// products with it, so no sum passes between lanes, and small matrices share a warp. Q is formed
// in the same registers, as LAPACK's org2r forms it in place.
#pragma once

#include "householder.cuh"

namespace qr::in_columns {

template <int rows, int lanes, int slots>
struct Config {
  static constexpr int kRows = rows;
  static constexpr int kLanes = lanes;  // to a matrix
  static constexpr int kSlots = slots;  // columns to a lane; slot s holds column s·kLanes + member
  static constexpr int kGroup = lanes < 8 ? lanes : 8;  // steps that share their code
  static constexpr int kThreads = 128;
  static constexpr int kMatrices = kThreads / lanes;  // in a block
  static_assert(rows <= lanes * slots && rows % kGroup == 0 && lanes % kGroup == 0);
};

constexpr int kLargest = 64;

struct Job {
  Tensors tensors;
  float* q;  // [batch][m][q_cols]
  std::int64_t batch;
  int m;
  int n;
  int q_cols;  // 0 if Q is not wanted
};

// Registers cannot be indexed, so the steps go in groups. The rows and columns before a group's
// first, kTop, are finished, and its code leaves them out.
template <class C>
class Columns {
 public:
  __device__ __forceinline__ explicit Columns(float4* pivot_column) : pivot_column_(pivot_column) {}

  __device__ __forceinline__ void load(const float* a, int m, int n) {
    for_each([&](int slot, int row, float& value) {
      value = row < m && column(slot) < n ? __ldg(a + row * n + column(slot)) : 0;
    });
    float largest[C::kSlots]{};
    for_each(
        [&](int slot, int, float value) { largest[slot] = fmaxf(largest[slot], fabsf(value)); });
#pragma unroll
    for (int slot = 0; slot < C::kSlots; ++slot) scales_[slot] = scale_for(largest[slot]);
    for_each([&](int slot, int, float& value) { value *= scales_[slot]; });
  }

  template <int kTop = 0>
  __device__ __forceinline__ void factor(int steps) {
#pragma unroll 1
    for (int step = kTop; step < min(steps, kTop + C::kGroup); ++step) reflect<kTop>(step);
    if constexpr (kTop + C::kGroup < C::kRows) factor<kTop + C::kGroup>(steps);
  }

  // Brings the columns to geqrf's form, and takes their scale out of R.
  __device__ __forceinline__ void finish() {
    for_each([&](int slot, int row, float& value) {
      const int below = row - column(slot);
      value = (below == 0 ? own_[slot].beta : value) *
              (below > 0 ? own_[slot].to_v : inverse_of_scale(scales_[slot]));
    });
  }

  // Keeps the reflectors, with their leading 1. Any other column becomes that of the identity.
  __device__ __forceinline__ void drop_r() {
    for_each([&](int slot, int row, float& value) {
      if (row <= column(slot)) value = row == column(slot) ? 1 : 0;
    });
  }

  template <int kTop = C::kRows - C::kGroup>
  __device__ __forceinline__ void form_q(int steps) {
#pragma unroll 1
    for (int step = min(steps, kTop + C::kGroup) - 1; step >= kTop; --step) accumulate<kTop>(step);
    if constexpr (kTop > 0) form_q<kTop - C::kGroup>(steps);
  }

  __device__ __forceinline__ void store(float* to, int m, int cols) {
    for_each([&](int slot, int row, float value) {
      if (row < m && column(slot) < cols) to[row * cols + column(slot)] = value;
    });
  }

  __device__ __forceinline__ void store_tau(float* tau, int steps) const {
#pragma unroll
    for (int slot = 0; slot < C::kSlots; ++slot) {
      if (column(slot) < steps) tau[column(slot)] = own_[slot].tau;
    }
  }

 private:
  __device__ __forceinline__ static int column(int slot) {
    return slot * C::kLanes + lane() % C::kLanes;
  }

  // visit(slot, row, value)
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (int i = 0; i < C::kSlots * C::kRows; ++i)
      visit(i / C::kRows, i % C::kRows, at_[i / C::kRows][i % C::kRows]);
  }

  // Gives every lane of the matrix this step's column from row `first` down, and zeros above.
  template <int kTop>
  __device__ __forceinline__ void broadcast(int step, int first, float (&x)[C::kRows]) {
    constexpr int kSlot = kTop / C::kLanes;
    const auto value = [&](int row) {
      return row >= kTop + C::kGroup || row >= first ? at_[kSlot][row] : 0;
    };
    __syncwarp();  // all have read the column before
    if (column(kSlot) == step) {
#pragma unroll
      for (int row = kTop; row < C::kRows; row += 4)
        pivot_column_[row / 4] = {value(row), value(row + 1), value(row + 2), value(row + 3)};
    }
    __syncwarp();
#pragma unroll
    for (int row = kTop; row < C::kRows; row += 4) {
      const float4 four = pivot_column_[row / 4];
      x[row] = four.x;
      x[row + 1] = four.y;
      x[row + 2] = four.z;
      x[row + 3] = four.w;
    }
  }

  template <int kTop>
  [[nodiscard]] __device__ __forceinline__ float dot(int slot, const float (&x)[C::kRows]) const {
    float parts[4]{};
#pragma unroll
    for (int row = kTop; row < C::kRows; ++row) parts[row % 4] += x[row] * at_[slot][row];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }

  template <int kTop>
  __device__ __forceinline__ void add(int slot, float weight, const float (&x)[C::kRows]) {
#pragma unroll
    for (int row = kTop; row < C::kRows; ++row) at_[slot][row] += weight * x[row];
  }

  // The pivot column itself is left as it is, until finish().
  template <int kTop>
  __device__ __forceinline__ void reflect(int step) {
    constexpr int kSlot = kTop / C::kLanes;
    float x[C::kRows];
    broadcast<kTop>(step, step + 1, x);
    float with_tail[C::kSlots]{};
    float in_pivot_row[C::kSlots]{};
#pragma unroll
    for (int slot = kSlot; slot < C::kSlots; ++slot) {
      with_tail[slot] = dot<kTop>(slot, x);
#pragma unroll
      for (int row = kTop; row < kTop + C::kGroup; ++row)
        in_pivot_row[slot] = row == step ? at_[slot][row] : in_pivot_row[slot];
    }
    const float alpha = __shfl_sync(kAllLanes, in_pivot_row[kSlot], step, C::kLanes);
    const Reflection reflection(alpha, __shfl_sync(kAllLanes, with_tail[kSlot], step, C::kLanes));
#pragma unroll
    for (int row = kTop; row < kTop + C::kGroup; ++row)
      x[row] = row == step ? reflection.head : x[row];
#pragma unroll
    for (int slot = kSlot; slot < C::kSlots; ++slot) {
      const float with_v = in_pivot_row[slot] + with_tail[slot] * reflection.to_v;
      add<kTop>(slot, column(slot) > step ? -with_v * reflection.inverse : 0, x);
    }
    if (column(kSlot) == step) own_[kSlot] = reflection.reflector();
  }

  // Reflects the columns after this step's, and turns its own from v into e − tau·v.
  template <int kTop>
  __device__ __forceinline__ void accumulate(int step) {
    constexpr int kSlot = kTop / C::kLanes;
    float v[C::kRows];
    broadcast<kTop>(step, step, v);
    const float tau = __shfl_sync(kAllLanes, own_[kSlot].tau, step, C::kLanes);
#pragma unroll
    for (int slot = kSlot; slot < C::kSlots; ++slot) {
      const float weight = -tau * dot<kTop>(slot, v);
      add<kTop>(slot, column(slot) > step ? weight : column(slot) == step ? -1 - tau : 0, v);
    }
#pragma unroll
    for (int row = kTop; row < kTop + C::kGroup; ++row)
      at_[kSlot][row] = row == step && column(kSlot) == step ? 1 - tau : at_[kSlot][row];
  }

  float4* pivot_column_;
  float at_[C::kSlots][C::kRows];
  float scales_[C::kSlots];
  Reflector own_[C::kSlots]{};
};

// Past the end of the batch, lanes work on the last matrix again and write nothing.
template <class C>
__global__ void __launch_bounds__(C::kThreads) kernel(const Job job) {
  auto& pivot_columns = ptx::static_shared<float4[C::kMatrices][C::kRows / 4 | 1]>();
  const int place = static_cast<int>(threadIdx.x) / C::kLanes;
  const std::int64_t index = std::int64_t{blockIdx.x} * C::kMatrices + place;
  if (__all_sync(kAllLanes, index >= job.batch)) return;
  const std::int64_t matrix = min(index, job.batch - 1);
  const int steps = min(job.m, job.n);

  Columns<C> columns(pivot_columns[place]);
  columns.load(job.tensors.a + matrix * job.m * job.n, job.m, job.n);
  columns.factor(steps);
  columns.finish();
  if (index == matrix) {
    columns.store(job.tensors.h + matrix * job.m * job.n, job.m, job.n);
    columns.store_tau(job.tensors.tau + matrix * steps, steps);
  }
  if (job.q_cols == 0) return;
  columns.drop_r();
  columns.form_q(steps);
  if (index == matrix) columns.store(job.q + matrix * job.m * job.q_cols, job.m, job.q_cols);
}

template <class C, class... Larger>
void launch_first_with_room(const Job& job, cudaStream_t stream) {
  if constexpr (sizeof...(Larger) > 0) {
    if (job.m > C::kRows || job.n > C::kLanes * C::kSlots)
      return launch_first_with_room<Larger...>(job, stream);
  }
  common::Launch{.grid = dim3(common::ceil_div(job.batch, C::kMatrices)),
                 .threads = C::kThreads,
                 .stream = stream}(kernel<C>, job);
}

inline void launch(const Job& job, cudaStream_t stream) {
  launch_first_with_room<Config<4, 4, 1>, Config<8, 8, 1>, Config<12, 4, 3>, Config<16, 8, 2>,
                         Config<32, 32, 1>, Config<48, 32, 2>, Config<64, 32, 2>>(job, stream);
}

}  // namespace qr::in_columns
