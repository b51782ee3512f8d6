// A patch is a 16×16 fragment: two mma accumulators side by side, spread over a warp.
//
// A lane holds four neighbouring columns of two rows, so that it reaches memory 16 bytes at a time.
// That is not the order the instruction names, but rows and columns are permuted alike. The result
// of one product is therefore either operand of the next, with no exchange between lanes.
#pragma once

#include <cuda_fp16.h>

#include <type_traits>

#include "../common/ptx_ldmatrix.cuh"
#include "../common/ptx_mma.cuh"
#include "matrix.cuh"

namespace cholesky {

constexpr int kPatch = 16;

// The row of a patch that the instruction knows by this number.
__device__ __forceinline__ int row_at_position(int position) {
  return position % 8 / 2 * 4 + position / 8 * 2 + position % 2;
}
__device__ __forceinline__ int top_row() { return row_at_position(lane_index() / 4); }
__device__ __forceinline__ int bottom_row() { return top_row() + 2; }
__device__ __forceinline__ int first_col() { return lane_index() % 4 * 4; }

__device__ __forceinline__ float4 operator*(float4 v, float s) {
  return {v.x * s, v.y * s, v.z * s, v.w * s};
}
__device__ __forceinline__ float4 operator*(float4 v, float4 w) {
  return {v.x * w.x, v.y * w.y, v.z * w.z, v.w * w.w};
}
__device__ __forceinline__ float4 operator+(float4 v, float4 w) {
  return {v.x + w.x, v.y + w.y, v.z + w.z, v.w + w.w};
}
__device__ __forceinline__ float4 operator-(float4 v, float4 w) {
  return {v.x - w.x, v.y - w.y, v.z - w.z, v.w - w.w};
}

struct Patch {
  float4 left;  // the sums of one 16×8 product: two columns of the top row, then of the bottom row
  float4 right;

  static __device__ __forceinline__ Patch of_rows(float4 top, float4 bottom) {
    return {{top.x, top.y, bottom.x, bottom.y}, {top.z, top.w, bottom.z, bottom.w}};
  }
  static __device__ __forceinline__ Patch triangular(float below, float diagonal) {
    const auto four = [&](int row) {
      const auto at = [&](int col) { return col < row ? below : col == row ? diagonal : 0; };
      return float4{at(first_col()), at(first_col() + 1), at(first_col() + 2), at(first_col() + 3)};
    };
    return of_rows(four(top_row()), four(bottom_row()));
  }
  static __device__ __forceinline__ Patch load(const float* corner, std::int64_t stride) {
    return of_rows(*reinterpret_cast<const float4*>(corner + top_row() * stride + first_col()),
                   *reinterpret_cast<const float4*>(corner + bottom_row() * stride + first_col()));
  }

  __device__ __forceinline__ void store(float* corner, int stride) const {
    *reinterpret_cast<float4*>(corner + top_row() * stride + first_col()) = top();
    *reinterpret_cast<float4*>(corner + bottom_row() * stride + first_col()) = bottom();
  }

  [[nodiscard]] __device__ __forceinline__ float4 top() const {
    return {left.x, left.y, right.x, right.y};
  }
  [[nodiscard]] __device__ __forceinline__ float4 bottom() const {
    return {left.z, left.w, right.z, right.w};
  }
  __device__ __forceinline__ Patch operator*(float s) const { return {left * s, right * s}; }
  __device__ __forceinline__ Patch operator+(const Patch& other) const {
    return {left + other.left, right + other.right};
  }
  __device__ __forceinline__ Patch operator-(const Patch& other) const {
    return {left - other.left, right - other.right};
  }
};

// A patch in fp16.
struct alignas(16) Halves {
  uint2 top;
  uint2 bottom;
};

// A patch as the sum of two in fp16, which keeps 22 bits.
struct Split {
  Halves high;
  Halves low;
};

__device__ __forceinline__ void split_pair(float x, float y, unsigned& high, unsigned& low) {
  const __half2 rounded = __floats2half2_rn(x, y);
  const __half2 rest = __floats2half2_rn(x - __low2float(rounded), y - __high2float(rounded));
  high = reinterpret_cast<const unsigned&>(rounded);
  low = reinterpret_cast<const unsigned&>(rest);
}

__device__ __forceinline__ Split split(const Patch& patch) {
  Split parts{};
  split_pair(patch.left.x, patch.left.y, parts.high.top.x, parts.low.top.x);
  split_pair(patch.left.z, patch.left.w, parts.high.bottom.x, parts.low.bottom.x);
  split_pair(patch.right.x, patch.right.y, parts.high.top.y, parts.low.top.y);
  split_pair(patch.right.z, patch.right.w, parts.high.bottom.y, parts.low.bottom.y);
  return parts;
}

// The values that an operand stands for.
__device__ __forceinline__ Patch joined(const Halves& patch) {
  const auto four = [](uint2 words) {
    const float2 first = __half22float2(reinterpret_cast<const __half2&>(words.x));
    const float2 second = __half22float2(reinterpret_cast<const __half2&>(words.y));
    return float4{first.x, first.y, second.x, second.y};
  };
  return Patch::of_rows(four(patch.top), four(patch.bottom));
}
__device__ __forceinline__ Patch joined(const Split& parts) {
  return joined(parts.high) + joined(parts.low);
}

// A patch as the operand of a plain or of a split product.
template <bool kSplit>
using Operand = std::conditional_t<kSplit, Split, Halves>;

template <bool kSplit>
__device__ __forceinline__ Operand<kSplit> operand(const Patch& patch) {
  if constexpr (kSplit) {
    return split(patch);
  } else {
    return split(patch).high;
  }
}

// Whether none of this lane's values is larger than the limit, or NaN.
__device__ __forceinline__ bool lane_is_within(const Halves& patch, float limit) {
  const auto larger = [](uint2 pairs) {
    return __hmax2_nan(__habs2(reinterpret_cast<const __half2&>(pairs.x)),
                       __habs2(reinterpret_cast<const __half2&>(pairs.y)));
  };
  const __half2 largest = __hmax2_nan(larger(patch.top), larger(patch.bottom));
  return __hle(__hmax_nan(largest.x, largest.y), __float2half_rn(limit));
}

__device__ __forceinline__ bool within(const Halves& patch, float limit) {
  return __all_sync(kAllLanes, lane_is_within(patch, limit));
}

// The two sides of a product want their registers in different orders.
enum class Side : std::uint8_t { kFirst, kSecond };

// An operand in shared memory, laid out so that one instruction loads it for either side. A barrier
// must come between put() and get().
template <class Value>
struct Shared {
  alignas(16) unsigned words[4][32];

  __device__ __forceinline__ void put(const Halves& patch) {
    words[0][lane_index()] = patch.top.x;
    words[1][lane_index()] = patch.top.y;
    words[2][lane_index()] = patch.bottom.x;
    words[3][lane_index()] = patch.bottom.y;
  }

  template <Side kSide = Side::kSecond>
  [[nodiscard]] __device__ __forceinline__ Halves get() const {
    const int quarter = lane_index() / 8;
    const int word = kSide == Side::kFirst ? quarter % 2 * 2 + quarter / 2 : quarter;
    const uint4 w = ptx::load_matrices(&words[word][lane_index() % 8 * 4]);
    return kSide == Side::kFirst ? Halves{{w.x, w.z}, {w.y, w.w}} : Halves{{w.x, w.y}, {w.z, w.w}};
  }
};

template <>
struct Shared<Split> {
  Shared<Halves> high;
  Shared<Halves> low;

  __device__ __forceinline__ void put(const Split& patch) {
    high.put(patch.high);
    low.put(patch.low);
  }

  template <Side kSide = Side::kSecond>
  [[nodiscard]] __device__ __forceinline__ Split get() const {
    return {high.get<kSide>(), low.get<kSide>()};
  }
};

// sums += x·yᵀ
__device__ __forceinline__ void add_product(Patch& sums, const Halves& x, const Halves& y) {
  ptx::mma_f16(sums.left, x.top, x.bottom, y.top);
  ptx::mma_f16(sums.right, x.top, x.bottom, y.bottom);
}

// x·yᵀ. Tensor cores truncate their sums, so this starts from zero and adds the large term last.
__device__ __forceinline__ Patch product(const Split& x, const Split& y) {
  Patch sums{};
  add_product(sums, x.low, y.high);
  add_product(sums, x.high, y.low);
  add_product(sums, x.high, y.high);
  return sums;
}

// Adds a few products to a total. For the reason that product() gives, split ones are summed from
// zero, with their small terms apart.
template <bool kSplit>
class ShortSum {
 public:
  __device__ __forceinline__ explicit ShortSum(const Patch& total) : total_(total) {}

  __device__ __forceinline__ void add(const Operand<kSplit>& x, const Operand<kSplit>& y) {
    if constexpr (kSplit) {
      add_product(small_, x.low, y.high);
      add_product(large_, x.high, y.high);
      add_product(small_, x.high, y.low);
    } else {
      add_product(total_, x, y);
    }
  }

  [[nodiscard]] __device__ __forceinline__ Patch total() const {
    return kSplit ? total_ + (large_ + small_) : total_;
  }

 private:
  Patch total_;
  Patch large_{};
  Patch small_{};
};

__device__ __forceinline__ void add_product(Patch& sums, const Split& x, const Split& y) {
  sums = sums + product(x, y);
}

// from -= x·yᵀ
__device__ __forceinline__ void subtract_product(Patch& from, const Split& x, const Split& y) {
  from = from - product(x, y);
}
__device__ __forceinline__ void subtract_product(Patch& from, const Halves& x, const Halves& y) {
  constexpr unsigned kSigns = 0x80008000;
  add_product(
      from, {{x.top.x ^ kSigns, x.top.y ^ kSigns}, {x.bottom.x ^ kSigns, x.bottom.y ^ kSigns}}, y);
}

}  // namespace cholesky
