// How much accuracy the two entries may trade for speed. Every choice is made for one strip, from
// that strip's own values.
#pragma once

#include <cfloat>

#include "rows.cuh"

namespace qr {

struct FullAccuracy {
  static constexpr bool kMayRound = false;  // the operands of an update, to fp16

  // The tensor cores cut each sum towards zero, and a chain of them comes out several eps short.
  // So long sums may be made 16 rows at a time and added in fp32, and a correction is raised by
  // what its remaining cuts lose on average.
  static constexpr bool kSumsApart = true;
  static constexpr float kMakeUp = 1 + 0x1p-23F;

  // What from_gram.cuh asks of a strip. One that is nearly square is seldom well conditioned.
  // The other two keep the low parts of P and U⁻¹ clear of fp16's underflow.
  static constexpr int kLeastGramRows = 64;
  static constexpr float kLeastMeanSquare = 0x1p-6F;
  static constexpr float kMostSquareRatio = 0x1p6F;

  // Growth is a column of U⁻¹ squared, for P with columns of length 1. The gate has most room where
  // values are of like size, and the last two strips to be asked may use that.
  __device__ static constexpr float most_growth(int rows, bool is_flat) {
    return is_flat && rows < 128 ? 6 : 2;
  }
};

struct ContestAccuracy {
  static constexpr bool kMayRound = true;
  static constexpr bool kSumsApart = false;
  static constexpr float kMakeUp = 1;
  static constexpr int kLeastGramRows = 48;
  static constexpr float kLeastMeanSquare = 0x1p-14F;
  static constexpr float kMostSquareRatio = 0x1p12F;

  __device__ static constexpr float most_growth(int /*rows*/, bool /*is_flat*/) { return 16; }
};

// Chained sums leave an error of about 5·eps times a column's length, and up to √m times that in
// the gate's norm. A column that is not peaked keeps this within a quarter of the strict gate.
__device__ __forceinline__ bool column_is_peaked(const Measures& column, int m) {
  constexpr float kMostTimesMean = 32;
  return column.largest / column.magnitudes > kMostTimesMean / m || column.magnitudes > FLT_MAX;
}

__device__ __forceinline__ bool column_is_flat(const Measures& column, int m) {
  constexpr float kMostTimesMean = 8;
  return column.largest * (m / kMostTimesMean) <= column.magnitudes && column.magnitudes <= FLT_MAX;
}

// Rounded updates leave an error of about 4400·eps times a column's length. The gate measures sums
// of magnitudes, in which that can be √n times as much, and allows 20·n·eps of the column's own.
__device__ __forceinline__ bool column_bears_rounding(const Measures& column, int n) {
  constexpr float kErrorInEps = 4400;
  constexpr float kShareOfGate = 0.7F;
  constexpr float kLeastMeasured = 0x1p-60F;  // the squares of smaller columns underflow
  if (column.largest > 0 && column.largest < kLeastMeasured) return false;
  return column.squares <= FLT_MAX &&
         kErrorInEps * sqrtf(column.squares) <= kShareOfGate * 20 * sqrtf(n) * column.magnitudes;
}

// Below this size hardly a column bears rounding, and none is asked.
constexpr int kLeastRoundedSize = 448;

// Equal values round alike, so the errors of a matrix with many of them add up instead of
// averaging out, to at most 4·2^-11 in one reflection. The gate covers that from this size on.
// Below it the first panel, which mixes the values, is never applied rounded.
constexpr int kLeastWhollyRoundedSize = 1024;

}  // namespace qr
