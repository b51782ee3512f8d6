// The layout that TMA and wgmma agree on: rows of 128 bytes, whose 16-byte chunks change places
// from row to row so that a column of chunks covers all the banks.
#pragma once

#include "ptx_memory.cuh"

namespace ptx {

// The byte at which a row keeps this chunk.
__device__ __forceinline__ unsigned swizzled_chunk(unsigned row, unsigned chunk) {
  return 16 * (chunk ^ row % 8);
}

// Names a tile of 128-byte rows as TMA's 128-byte swizzle lays it out, from a 1024-byte boundary.
// Adding 2 steps 32 bytes along the rows.
__device__ __forceinline__ std::uint64_t swizzled_tile(const void* tile) {
  constexpr std::uint64_t kEightRowStride = std::uint64_t{1024 >> 4} << 32;
  constexpr std::uint64_t kSwizzle128 = std::uint64_t{1} << 62;
  return ((shared_address(tile) & 0x3FFFF) >> 4) | kEightRowStride | kSwizzle128;
}

// The same tile, this many bytes on: along its rows, or by whole groups of 8 rows. Only the low
// word changes, which saves a carry.
__device__ __forceinline__ std::uint64_t tile_after(std::uint64_t tile, unsigned bytes) {
  return (tile >> 32 << 32) | (static_cast<unsigned>(tile) + bytes / 16);
}

}  // namespace ptx
