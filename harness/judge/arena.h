// A case's memory. The judge makes the inputs in a private block and copies the block to one that
// it shares with the worker; afterwards it copies the outputs back, and the two must be equal.
#pragma once

#include <optional>
#include <vector>

#include "problem/problem.h"
#include "protocol/messages.h"

namespace podium {

class Arena {
 public:
  // Serves every case with this one's axes.
  Arena(Device& device, const Spec& spec, const Case& shape);

  // What an arena and its checker need of the device's memory, roughly.
  static std::size_t bytes_needed(const Spec& spec, const Case& c);

  [[nodiscard]] const protocol::OpenCase& layout() const { return layout_; }
  [[nodiscard]] int descriptor() const { return shared_.descriptor.get(); }
  [[nodiscard]] std::size_t output_bytes() const;
  // The judge's own tensors, as of the last feed() and collect().
  [[nodiscard]] Instance instance() const;
  [[nodiscard]] std::byte* own(const Tensor& tensor) const { return own_.get() + tensor.offset; }

  // New inputs, poisoned outputs and a cold cache.
  void feed(const Case& c, std::uint64_t key);
  // Copies the outputs aside. A failure where anything else was written.
  std::optional<Failure> collect();
  // Checks the judge's copy. A message also names any part that was never written.
  [[nodiscard]] Check check(bool with_errors) const;

 private:
  [[nodiscard]] std::string describe_change(std::size_t offset) const;
  [[nodiscard]] std::string describe_unwritten(const Tensor& tensor) const;

  Device& device_;
  const Spec& spec_;
  const Problem& problem_;
  Case case_;
  protocol::OpenCase layout_;
  Memory own_;
  SharedMemory shared_;
  std::size_t piece_bytes_ = 0;
};

}  // namespace podium
