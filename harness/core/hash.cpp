#include "core/hash.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/random.h>

#include <array>

#include "core/error.h"

namespace podium {

std::string sha256(std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(data.data()), data.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of_parts(std::span<const std::string> parts) {
  std::string framed;
  for (const auto& part : parts) framed += fmt::format("{}:{}", part.size(), part);
  return sha256(framed);
}

std::uint64_t derive_key(std::uint64_t seed, std::string_view label, std::uint64_t index) {
  return std::stoull(sha256(fmt::format("{}/{}/{}", seed, index, label)).substr(0, 16), nullptr,
                     16);
}

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) != sizeof bits) throw_system_error("draw random numbers");
  return bits;
}

}  // namespace podium
