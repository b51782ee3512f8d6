// How a first attempt multiplies.
//
// kSplit: updates use split products, and not plain fp16.
// kSymmetric: what lies above the diagonal may be read.
// kIterates: in the tiled regime, patches of the diagonal try newton.cuh first, which needs both
// halves of a patch and is no more accurate than plain products.
#pragma once

namespace cholesky {

struct PlainProducts {
  static constexpr bool kSplit = false, kSymmetric = false, kIterates = false;
};
struct PlainProductsOfSymmetric {
  static constexpr bool kSplit = false, kSymmetric = true, kIterates = true;
};
struct SplitProducts {
  static constexpr bool kSplit = true, kSymmetric = false, kIterates = false;
};

}  // namespace cholesky
