// A GEMM put together from CUTLASS's collectives. Everything that runs on the device is NVIDIA's;
// ours is the choice of parts and the description of the tensors. It has run only with Hopper's
// collectives, never with Blackwell's.
#pragma once

#include <string>

#include "cutlass_layouts.cuh"

// clang-format off: the epilogue's builder must come first
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
// clang-format on

namespace collective {

template <int kM, int kN, int kK>
using Extents = cute::Shape<cute::Int<kM>, cute::Int<kN>, cute::Int<kK>>;

// A Config derives from one of these, and adds Tile, Cluster and the main loop's Schedule.
struct OneSm {
  using Arch = cutlass::arch::Sm100;
  using EpilogueSchedule = cutlass::epilogue::TmaWarpSpecialized1Sm;
};
struct TwoSms {  // a pair shares each tile
  using Arch = cutlass::arch::Sm100;
  using EpilogueSchedule = cutlass::epilogue::TmaWarpSpecialized2Sm;
};
struct Hopper {
  using Arch = cutlass::arch::Sm90;
  using EpilogueSchedule = cutlass::epilogue::TmaWarpSpecializedCooperative;
};

// What to compute: fp32 sums of Value products, rounded once. A problem derives from this and
// overrides what differs.
template <class ValueType, class ResultType>
struct Product {
  using Value = ValueType;
  using Operand = Value;
  using Units = cutlass::arch::OpClassTensorOp;
  using LayoutA = cutlass::layout::RowMajor;
  using LayoutB = cutlass::layout::ColumnMajor;  // of bᵀ
  using Source = void;                           // a second matrix for the epilogue to read
  using Result = ResultType;
  using Fusion = cutlass::epilogue::fusion::LinearCombination<Result, float, void, float>;
};

// For prepare(), which has only the shape.
template <class Args, class Shape>
Args without_tensors(const Shape& shape) {
  Args args{};
  static_cast<Shape&>(args) = shape;
  return args;
}

template <class Config, class Math>
class Gemm {
  template <class T>
  static constexpr int kIn16Bytes =
      128 / cute::sizeof_bits_v<std::conditional_t<std::is_void_v<T>, typename Math::Result, T>>;

  using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
      typename Config::Arch, typename Math::Units, typename Config::Tile, typename Config::Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, typename Math::Source,
      cutlass::layout::RowMajor, kIn16Bytes<typename Math::Source>, typename Math::Result,
      cutlass::layout::RowMajor, kIn16Bytes<typename Math::Result>,
      typename Config::EpilogueSchedule, typename Math::Fusion>::CollectiveOp;
  using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
      typename Config::Arch, typename Math::Units, typename Math::Operand, typename Math::LayoutA,
      kIn16Bytes<typename Math::Value>, typename Math::Operand, typename Math::LayoutB,
      kIn16Bytes<typename Math::Value>, float, typename Config::Tile, typename Config::Cluster,
      cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
      typename Config::Schedule>::CollectiveOp;
  using Kernel =
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
  using Device = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;
  // The limit for a block on both architectures.
  static_assert(Kernel::SharedStorageSize <= 227 * 1024);

 public:
  Gemm(const Sizes& s, const void* a, const void* b, void* result) {
    arguments_.mode = cutlass::gemm::GemmUniversalMode::kGemm;
    arguments_.problem_shape = s.shape();
    point(arguments_.mainloop.ptr_A, a);
    point(arguments_.mainloop.ptr_B, b);
    point(arguments_.epilogue.ptr_D, result);
    arguments_.mainloop.dA = row_major(s.m, s.k);
    arguments_.mainloop.dB = row_major(s.n, s.k);
    arguments_.epilogue.dC = arguments_.epilogue.dD = row_major(s.m, s.n);
  }

  template <class LayoutA, class LayoutB>
  Gemm& with_scales(const void* of_a, LayoutA layout_a, const void* of_b, LayoutB layout_b) {
    point(arguments_.mainloop.ptr_SFA, of_a);
    point(arguments_.mainloop.ptr_SFB, of_b);
    arguments_.mainloop.layout_SFA = layout_a;
    arguments_.mainloop.layout_SFB = layout_b;
    return *this;
  }

  Gemm& with_source(const void* source) {
    point(arguments_.epilogue.ptr_C, source);
    return *this;
  }

  // Throws where CUTLASS refuses the shape. It reads no pointer and needs no GPU.
  void check() const {
    require(Device::can_implement(arguments_), "accept the shape");
    if (Device::get_workspace_size(arguments_) != 0)
      throw std::logic_error("CUTLASS wants a workspace, and is given none");
  }

  void launch(cudaStream_t stream) {
    cudaGetDevice(&arguments_.hw_info.device_id);
    require(Device().run(arguments_, nullptr, stream), "launch");
  }

 private:
  // CUTLASS has its own names for the same number formats.
  template <class T, class Void>
  static void point(T*& pointer, Void* address) {
    pointer = static_cast<T*>(address);
  }

  static void require(cutlass::Status status, const std::string& action) {
    if (status != cutlass::Status::kSuccess)
      throw std::runtime_error("CUTLASS did not " + action + ": " + cutlassGetStatusString(status));
  }

  Device::Arguments arguments_{};
};

}  // namespace collective
