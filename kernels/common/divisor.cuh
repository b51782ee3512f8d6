// Division by a number that only the host knows, as a multiplication and a shift. A GPU's own takes
// some twenty dependent instructions.
#pragma once

#include <bit>
#include <cstdint>

namespace common {

struct Divisor {
  explicit Divisor(std::int64_t divisor)
      : value(static_cast<unsigned>(divisor)),
        shift(31 + std::bit_width(value - 1)),
        factor(static_cast<unsigned>(((std::uint64_t{1} << shift) + value - 1) / value)) {}

  // Returns the quotient and leaves the remainder. Exact below 2^31.
  __device__ __forceinline__ unsigned divide(unsigned& number) const {
    const auto quotient = static_cast<unsigned>(std::uint64_t{number} * factor >> shift);
    number -= quotient * value;
    return quotient;
  }

  unsigned value;
  unsigned shift;
  unsigned factor;
};

}  // namespace common
