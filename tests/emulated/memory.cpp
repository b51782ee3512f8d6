// Bounds of shared and global memory, and the instructions that threads copy with.
#include <algorithm>
#include <utility>

#include "emulated/twins.h"

namespace emulated {

std::byte* SharedAddress::plain(std::size_t bytes) const {
  require(memory->threads_left > 0, "an access to the shared memory of a block that has ended");
  require(offset <= memory->plain.size() && bytes <= memory->plain.size() - offset,
          "an access outside shared memory");
  return memory->plain.data() + offset;
}

std::byte* SharedAddress::fenced(std::size_t bytes) const {
  return memory->fenced.data() + (plain(bytes) - memory->plain.data());
}

SharedAddress SharedAddress::aligned(std::size_t bytes) const {
  require(offset % bytes == 0, "a misaligned address in shared memory");
  return *this;
}

SharedAddress shared_at(const void* pointer) {
  return {&own_shared(), reinterpret_cast<std::uintptr_t>(pointer) -
                             reinterpret_cast<std::uintptr_t>(own_shared().plain.data())};
}

void require_global(const void* pointer, std::size_t bytes, std::size_t alignment) {
  require(reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0,
          "a misaligned address in global memory");
  const auto* first = static_cast<const std::byte*>(pointer);
  require(std::ranges::any_of(settings.tensors,
                              [&](const auto& tensor) {
                                return first >= tensor.data() &&
                                       first + bytes <= tensor.data() + tensor.size();
                              }),
          "an access outside every tensor");
}

void commit(std::vector<Action>& actions, int& groups, const Action& then) {
  ++groups;
  later([all = std::exchange(actions, {}), &groups, then] {
    for (const Action& action : all) action();
    if (then) then();
    --groups;
  });
}

void store_matrices(void* row, const unsigned (&words)[4], bool transposed) {
  struct Lane {
    std::byte* row;
    const unsigned* words;
  } mine{shared_at(row).aligned(16).plain(16), words};
  with_warp("stmatrix", &mine, [transposed](const Lanes& lanes) {
    const auto lane = [&](int index) { return *static_cast<const Lane*>(lanes[index]); };
    for (int matrix = 0; matrix < 4; ++matrix) {
      for (int i = 0; i < 64; ++i) {
        const auto value = static_cast<std::uint16_t>(lane(i / 2).words[matrix] >> (i % 2 * 16));
        const int to_row = transposed ? i % 8 : i / 8;
        const int to_col = transposed ? i / 8 : i % 8;
        std::memcpy(lane(8 * matrix + to_row).row + 2 * to_col, &value, 2);
      }
    }
  });
}

}  // namespace emulated

namespace ptx {

using namespace emulated;

// The place is spoilt at once, since the copy may land at any time from now.
void copy_word_async(float* to, const float* from) {
  require_global(from, 4, 4);
  const SharedAddress place = shared_at(to).aligned(4);
  std::memset(place.plain(4), 0xFF, 4);
  in_flight().copies.emplace_back([=] { std::memcpy(place.plain(4), from, 4); });
}

float4 load_from_peer(const float* pointer, unsigned rank) {
  return *reinterpret_cast<float4*>(shared_at(pointer).in_rank(rank).aligned(16).plain(16));
}

void store(uint4* to, uint4 value) {
  require_global(to, 16, 16);
  *to = value;
}

}  // namespace ptx
