#include "core/files.h"

#include <fcntl.h>

#include <array>

#include "core/error.h"
#include "core/fd.h"
#include "core/hash.h"
#include "core/text.h"

namespace podium {

std::string read_file(const fs::path& path, std::size_t limit_bytes) {
  const auto fail = [&] {
    throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  };
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) fail();
  std::string content;
  std::array<char, 65536> block{};
  while (const auto count = ::read(fd.get(), block.data(), block.size())) {
    if (count < 0) fail();
    content.append(block.data(), count);
    if (content.size() > limit_bytes) {
      throw InputError("{} is larger than the limit of {}", path.string(),
                       format_bytes(limit_bytes));
    }
  }
  return content;
}

std::string read_text(const fs::path& path, std::size_t limit_bytes) {
  return decode_text(read_file(path, limit_bytes), path.string());
}

void write_all(int fd, std::string_view content, const fs::path& name) {
  while (!content.empty()) {
    const auto count = ::write(fd, content.data(), content.size());
    if (count < 0) throw_system_error("write " + name.string());
    content.remove_prefix(count);
  }
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  const auto status = fs::symlink_status(path, ignored);
  const bool replace = !fs::exists(status) || fs::is_regular_file(status);
  const fs::path target =
      replace ? path.parent_path() / fmt::format(".podium-{:x}.part", random_bits()) : path;
  const Fd fd(::open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!fd) throw_system_error("write " + path.string());
  try {
    write_all(fd.get(), content, path);
    if (replace && ::rename(target.c_str(), path.c_str()) != 0) {
      throw_system_error("write " + path.string());
    }
  } catch (...) {
    if (replace) ::unlink(target.c_str());
    throw;
  }
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    throw InputError("cannot write {}: it is a folder", path.string());
  const fs::path probe = fs::exists(path, ignored) ? path : fs::absolute(path).parent_path() / ".";
  if (::access(probe.c_str(), W_OK) != 0) {
    throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
  }
}

void make_directories(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw_system_error("create the folder " + path.string(), error.value());
}

}  // namespace podium
