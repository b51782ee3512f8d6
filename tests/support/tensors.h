// A case's tensors in host memory, for testing generators and checkers directly.
#pragma once

#include <span>

#include "judge/arena.h"
#include "spec/cases.h"
#include "support/workspace.h"

namespace podium::test {

class Tensors {
 public:
  Tensors(const char* problem, const std::string& name, std::uint64_t key = 1)
      : spec_(catalog().get(problem)),
        case_(make_case(spec_, parse_case_fields(name))),
        arena_(*device_, *built_in_problem(spec_), spec_, case_) {
    arena_.draw(case_, key);
  }

  template <class T>
  [[nodiscard]] std::span<T> get(const std::string& name) const {
    const Tensor tensor = arena_.instance().tensor(name);
    return {reinterpret_cast<T*>(arena_.own(tensor)), tensor.bytes() / sizeof(T)};
  }

  // Sets the tensor to zero bytes, and then its first elements.
  template <class T>
  void set(const std::string& name, const std::vector<T>& first = {}) const {
    std::ranges::fill(get<char>(name), 0);
    std::ranges::copy(first, get<T>(name).begin());
  }

  [[nodiscard]] Instance in_pieces_of(std::size_t bytes) const {
    Instance instance = arena_.instance();
    instance.piece_bytes = bytes;
    return instance;
  }

  [[nodiscard]] const Problem& problem() const { return arena_.problem(); }
  [[nodiscard]] Check check() const { return arena_.check(false); }

 private:
  std::unique_ptr<Device> device_ = open_device(describe_cpu());
  const Spec& spec_;
  Case case_;
  Arena arena_;
};

}  // namespace podium::test
