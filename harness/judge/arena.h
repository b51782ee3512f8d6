// A case's memory. The judge makes the inputs in a private block and copies the block to one that
// it shares with the worker; afterwards it copies the outputs back, and the two must be equal but
// for what the entry may write.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "device/view.h"
#include "problem/problem.h"
#include "protocol/messages.h"

namespace podium {

class Arena {
 public:
  // Serves every case with this one's axes and labels. A problem has one arena at a time.
  Arena(Device& device, const Problem& problem, const Spec& spec, const Case& shape);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { problem_.close(); }

  // What an arena and its checker need of the device's memory, roughly; 0 where only running the
  // problem would tell.
  static std::size_t bytes_needed(const Spec& spec, const Case& c);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] int descriptor() const { return shared_.descriptor.get(); }
  [[nodiscard]] std::size_t output_bytes() const;
  // The judge's own tensors, as of the last draw() and take_outputs().
  [[nodiscard]] Instance instance() const;
  [[nodiscard]] std::byte* own(const Tensor& tensor) const {
    return own_.memory.get() + tensor.offset;
  }

  // The steps of a call, in order.

  // New inputs and poisoned outputs, in the private block. An integer's poison changes with `call`.
  void draw(const Case& c, std::uint64_t key, std::size_t call = 0);
  // Shares them, and leaves a cold cache.
  void hand_over();
  // Notes the outputs' dtypes, where the entry may choose them, and their places. A failure where
  // those cannot be.
  std::optional<Failure> accept(const protocol::Timed& reply);
  // Before a worker's deferred copies, which then cannot work on the inputs. Each launch has so
  // many `blocks`; returns their sum.
  unsigned hide_inputs(unsigned blocks);
  // Copies the outputs aside.
  void take_outputs();
  // A failure where anything else was written.
  [[nodiscard]] std::optional<Failure> forbidden_change() const;
  // Checks the judge's copy. A message also names any part that was never written.
  [[nodiscard]] Check check(bool with_errors) const;

 private:
  [[nodiscard]] std::byte* shared(const Tensor& tensor) const {
    return shared_.memory.get() + tensor.offset;
  }
  [[nodiscard]] View view_of(const protocol::Place& place) const;
  [[nodiscard]] bool is_possible(const protocol::Place& place) const;
  unsigned gather_outputs(unsigned blocks, bool from_own_places_too);
  [[nodiscard]] unsigned char poison(const Tensor& tensor) const;
  [[nodiscard]] std::optional<std::size_t> first_forbidden_change() const;
  [[nodiscard]] std::string describe_change(std::size_t offset) const;
  [[nodiscard]] std::string describe_unwritten(const Tensor& tensor) const;

  Device& device_;
  const Spec& spec_;
  const Problem& problem_;
  Case case_;
  Layout layout_;
  std::vector<Tensor> tensors_;  // the layout's, with the dtypes of the last call
  SharedMemory own_;             // shared only with a reference process
  SharedMemory shared_;
  std::size_t piece_bytes_ = 0;
  std::size_t call_ = 0;
  std::vector<protocol::Place> places_;  // of outputs that are yet to be gathered
  std::set<std::size_t> changed_;        // tensors in which the judge itself made the blocks differ
};

// Throws UnsupportedError, naming the case, if it needs more than is free.
void require_room(const Device& device, const Spec& spec, const Case& c, std::size_t needed_bytes,
                  std::size_t free_bytes);

}  // namespace podium
