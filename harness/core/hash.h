#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace podium {

// Lower-case hexadecimal.
std::string sha256(std::string_view data);
// A hash of a list, in which moving text from one part to the next changes the result.
std::string sha256_of_parts(std::span<const std::string> parts);

// An independent 64-bit key. Knowing one key says nothing of the seed or of any other key.
std::uint64_t derive_key(std::uint64_t seed, std::string_view label, std::uint64_t index);
// From the operating system.
std::uint64_t random_bits();

}  // namespace podium
