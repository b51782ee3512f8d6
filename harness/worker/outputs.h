// Brings the tensors that a call returned to where the judge can take them.
#pragma once

#include <span>
#include <vector>

#include "worker/entry.h"

namespace podium::worker {

class Outputs {
 public:
  // `bound` outlives it.
  Outputs(Device& device, const BoundCase& bound) : device_(device), bound_(bound) {}

  // One for each tensor, for the next call to fill in.
  std::span<View> fresh_views();
  [[nodiscard]] std::vector<DType> dtypes() const;

  // Leaves to the judge all that it can do itself, so that what is left costs no more than a plain
  // copy. `memory` is the case's block.
  std::vector<protocol::Place> leave_to_judge(const std::byte* memory);
  [[nodiscard]] bool copies_due() const;
  void copy();
  // How many copies were made since this was last asked.
  int take_count();

 private:
  [[nodiscard]] bool is_due(std::size_t index) const;

  Device& device_;
  const BoundCase& bound_;
  std::vector<View> views_;
  int copies_ = 0;
};

}  // namespace podium::worker
