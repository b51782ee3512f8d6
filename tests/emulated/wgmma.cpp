// Each warp takes its own 16 rows of a wgmma. The operands are read when it starts, and again when
// the first warp of the four has waited for it, and must agree. A warp's sums change at its own
// wait.
#include <podium/cpu_formats.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "emulated/twins.h"

namespace emulated {
namespace {

constexpr int kRowBytes = 32;  // of either operand, in one instruction

template <class Bits, int kExponentBits, int kFractionBits>
float value_of(const std::byte* bytes) {
  using Number = podium::cpu::Narrow<Bits, kExponentBits, kFractionBits>;
  static const std::vector<float> table = [] {
    std::vector<float> all(1 << (8 * sizeof(Bits)));
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = std::bit_cast<Number>(static_cast<Bits>(i));
    return all;
  }();
  return table[*reinterpret_cast<const Bits*>(bytes)];
}

struct Product {
  Wgmma instruction;
  std::array<Wgmma, 32> lanes;
  SharedMemory* memory;
  unsigned first_row;

  // The warp's rows of a, and then all rows of b.
  [[nodiscard]] std::vector<std::byte> operands(bool fenced) const {
    std::vector<std::byte> rows((16 + instruction.n) * kRowBytes);
    const auto read = [&](std::uint64_t descriptor, unsigned row, std::byte* to) {
      constexpr std::uint64_t kStartAndStride = 0x3FFF'0000'3FFF;
      require((descriptor & ~kStartAndStride) == 1ULL << 62, "a descriptor of an unknown layout");
      const std::size_t start = (descriptor & 0x3FFF) * 16;
      require(start % 1024 + kRowBytes <= 128, "a descriptor that starts inside a group of rows");
      const std::size_t at = start + row / 8 * (descriptor >> 32 & 0x3FFF) * 16 + row % 8 * 128;
      for (int byte = 0; byte < kRowBytes; byte += 16) {
        const SharedAddress chunk{memory, swizzle(at + byte)};
        std::memcpy(to + byte, fenced ? chunk.fenced(16) : chunk.plain(16), 16);
      }
    };
    if (instruction.a_registers) {
      for (int lane = 0; lane < 32; ++lane) {
        for (int i = 0; i < 4; ++i) {
          std::memcpy(&rows[(lane / 4 + i % 2 * 8) * kRowBytes + i / 2 * 16 + lane % 4 * 4],
                      lanes[lane].a_registers + i, 4);
        }
      }
    } else {
      for (int row = 0; row < 16; ++row)
        read(instruction.a, first_row + row, &rows[row * kRowBytes]);
    }
    for (int row = 0; row < instruction.n; ++row)
      read(instruction.b, row, &rows[(16 + row) * kRowBytes]);
    return rows;
  }

  void write_sums(const std::vector<std::byte>& rows) const {
    const int n = instruction.n;
    float sums[16][256];
    for (auto& row : sums) std::fill_n(row, n, 0.F);
    for (int byte = 0; byte < kRowBytes; byte += instruction.element_bytes) {
      float values[16 + 256];
      for (int row = 0; row < 16 + n; ++row) {
        const std::byte* at = &rows[row * kRowBytes + byte];
        values[row] = instruction.element_bytes == 1 ? value_of<std::uint8_t, 4, 3>(at)
                                                     : value_of<std::uint16_t, 5, 10>(at);
      }
      for (int row = 0; row < 16; ++row) {
        for (int col = 0; col < n; ++col) sums[row][col] += values[row] * values[16 + col];
      }
    }
    for (int lane = 0; lane < 32; ++lane) {
      float* d = lanes[lane].d;
      for (int i = 0; i < n / 2; ++i) {
        d[i] = (instruction.adds ? d[i] : 0) +
               sums[lane / 4 + i / 2 % 2 * 8][i / 4 * 8 + lane % 4 * 2 + i % 2];
      }
    }
  }
};

}  // namespace

void start_wgmma(Wgmma mine) {
  with_warp("wgmma.mma_async", &mine, [&mine](const Lanes& lanes) {
    // Stricter than PTX, which lets a product follow another into the same sums with no fence.
    require(products().fenced, "a group of wgmmas that no wgmma_fence opens");
    Product product{mine, {}, &own_shared(), threadIdx.x / 32 % 4 * 16};
    for (int lane = 0; lane < 32; ++lane) {
      const Wgmma& its = product.lanes[lane] = *static_cast<const Wgmma*>(lanes[lane]);
      require(its.a == mine.a && its.b == mine.b, "lanes disagree on a descriptor");
    }
    const auto started = std::make_shared<std::pair<Product, std::vector<std::byte>>>(
        product, product.operands(true));
    auto& group = products().groups.back();
    group.read_operands.emplace_back([started] {
      require(started->second == started->first.operands(false),
              "an operand of wgmma had not arrived, was not fenced, or changed while in use");
    });
    group.write_sums.emplace_back([started] { started->first.write_sums(started->second); });
  });
}

void wait_for_wgmmas(std::size_t still_pending) {
  const auto committed = [](const Products& its) { return its.waited_for + its.groups.size() - 1; };
  const std::size_t end = std::max(committed(products()), still_pending) - still_pending;
  const std::array all{&products(0), &products(1), &products(2), &products(3)};
  wait_until("the rest of a warpgroup", [&] {
    return std::ranges::all_of(all, [&](const Products* its) { return committed(*its) >= end; });
  });
  with_warp("wgmma.wait_group", nullptr, [&](const Lanes&) {
    for (Products* its : all) {
      for (std::size_t i = 0; its->waited_for + i < end; ++i) {
        for (const Action& read : std::exchange(its->groups[i].read_operands, {})) read();
      }
    }
    for (Products& mine = products(); mine.waited_for < end; ++mine.waited_for) {
      for (const Action& write : mine.groups.front().write_sums) write();
      mine.groups.erase(mine.groups.begin());
    }
  });
}

}  // namespace emulated

namespace ptx {

using namespace emulated;

void wgmma_fence() {
  with_warp("wgmma.fence", nullptr, [](const Lanes&) { products().fenced = true; });
}

void wgmma_commit() {
  with_warp("wgmma.commit_group", nullptr, [](const Lanes&) {
    products().groups.emplace_back();
    products().fenced = false;
  });
}

}  // namespace ptx
