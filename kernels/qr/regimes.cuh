// Picks the kernel, and the team that holds a strip, by the size of the matrices.
#pragma once

#include "in_warp.cuh"
#include "strips.cuh"
#include "unblocked.cuh"

namespace qr {

using Tallest = strips::Team<2, 16, 8, 1>;

inline std::size_t prepare_regime(const podium::qr::Shape& shape) {
  return shape.n <= kWidth || shape.n > Tallest::kMostRows ? 0 : strips::Layout(shape).end;
}

// Launches the first of these teams that has room for a strip.
template <class Accuracy, class... Teams>
bool launch_strips(const podium::qr::Args& args) {
  return ((strips::has_room<Teams>(args) && (strips::launch<Teams, Accuracy>(args), true)) || ...);
}

template <class Accuracy>
void launch_regime(const podium::qr::Args& args) {
  using strips::Team;
  if (args.n <= kWidth) return in_warp::launch(args);
  if (!launch_strips<Accuracy, Team<1, 8, 1, 1>, Team<1, 12, 1, 1>, Team<2, 8, 1, 2>,
                     Team<2, 16, 1, 1>, Team<2, 16, 2, 1>, Team<2, 16, 4, 1>, Tallest>(args))
    unblocked::launch(args);
}

}  // namespace qr
