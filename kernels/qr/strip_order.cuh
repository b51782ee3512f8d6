// The order in which strips are handed out. Each comes after those to its left.
#pragma once

#include <cuda_runtime.h>

namespace qr::strips {

struct Place {
  int matrix;
  int index;
};

// With no `lag`, every matrix's first strip comes first, then every second one, and so on. A large
// batch's panels then leave L2 between one reader and the next. With a lag, which must be less than
// the batch, strips go in pairs. The second follows the first by that many matrices: soon enough to
// find the same panels in L2, and late enough to wait little for the first's own.
__host__ __device__ constexpr Place place_of(int ticket, int batch, int strips, int lag) {
  const int unpaired = lag == 0 ? strips : strips % 2;
  if (ticket < batch * unpaired) return {ticket % batch, ticket / batch};
  const int pairs = batch * (strips / 2);
  const int turn = ticket - batch * unpaired;
  const bool alternates = turn >= lag && turn < 2 * pairs - lag;
  const int second = alternates ? (turn - lag) % 2 : static_cast<int>(turn >= lag);
  const int pair = alternates ? (turn - lag) / 2 + (1 - second) * lag : turn - second * pairs;
  return {pair % batch, unpaired + pair / batch * 2 + second};
}

}  // namespace qr::strips
