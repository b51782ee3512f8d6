#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace podium {

namespace fs = std::filesystem;

// Throws InputError for a file that is missing, unreadable or longer than `limit_bytes`.
std::string read_file(const fs::path& path, std::size_t limit_bytes);
// read_file, then decode_text.
std::string read_text(const fs::path& path, std::size_t limit_bytes);

// Readers see the old content or all of the new, never a part. Devices and pipes are written to.
void write_file(const fs::path& path, std::string_view content);
void write_all(int fd, std::string_view content, const fs::path& name);
// Throws InputError where write_file could not work; for use before long work.
void require_writable(const fs::path& path);
void make_directories(const fs::path& path);

}  // namespace podium
