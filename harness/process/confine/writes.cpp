// Two ways to keep a process from writing outside its own folders.
#include <fcntl.h>
#include <glob.h>
#include <linux/landlock.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "process/confine/confine.h"

namespace podium::confine {
namespace {

// From Landlock's later versions; older headers lack them.
constexpr std::uint64_t kAccessRefer = 1U << 13;
constexpr std::uint64_t kAccessTruncate = 1U << 14;
constexpr std::uint64_t kScopeAbstractSocketsAndSignals = 3;
struct RulesetAttributes {
  std::uint64_t handled_access_fs;
  std::uint64_t handled_access_net;
  std::uint64_t scoped;
};

// The CUDA driver names its threads by writing under here, and will not start if it may not.
std::string own_proc_folder() { return "/proc/" + std::to_string(::getpid()); }

// The descriptor stays open where `pin` is set: a rule holds an inode, and procfs makes a new
// inode for a folder that nobody holds.
void allow(int ruleset, const char* path, std::uint64_t access, bool pin = false) {
  const int fd = ::open(path, O_PATH | (pin ? 0 : O_CLOEXEC));
  const landlock_path_beneath_attr rule{access, fd};
  if (fd >= 0) ::syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

bool put(const char* path, const std::string& text) {
  return static_cast<bool>(std::ofstream(path) << text << std::flush);
}

bool set_read_only(const char* path, bool read_only) {
  // struct mount_attr, whose header clashes with <sys/mount.h> in some C libraries.
  const struct {
    std::uint64_t set, clear, propagation, user_namespace;
  } attributes{read_only ? 1U : 0U, read_only ? 0U : 1U, 0, 0};
  constexpr unsigned kRecursive = 0x8000;
  return ::syscall(SYS_mount_setattr, AT_FDCWD, path, read_only ? kRecursive : 0, &attributes,
                   sizeof attributes) == 0;
}

}  // namespace

int restrict_writes_by_landlock(const std::vector<std::string>& writable) {
  const auto version = static_cast<int>(
      ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION));
  if (version < 1) return 0;
  const std::uint64_t file_access =
      LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? kAccessTruncate : 0);
  const std::uint64_t folder_access =
      file_access | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
      LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
      LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
      LANDLOCK_ACCESS_FS_MAKE_SYM | (version >= 2 ? kAccessRefer : 0);
  const RulesetAttributes attributes{folder_access, 0,
                                     version >= 6 ? kScopeAbstractSocketsAndSignals : 0};
  const auto ruleset =
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0));
  if (ruleset < 0) return 0;

  for (const auto& folder : writable) allow(ruleset, folder.c_str(), folder_access);
  allow(ruleset, own_proc_folder().c_str(), file_access, true);
  glob_t devices{};
  ::glob("/dev/{null,zero,dxg,nvidia*}", GLOB_BRACE, nullptr, &devices);
  for (std::size_t i = 0; i < devices.gl_pathc; ++i)
    allow(ruleset, devices.gl_pathv[i], file_access);
  ::globfree(&devices);
  return ::syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 ? version : 0;
}

bool restrict_writes_by_namespace(const std::vector<std::string>& writable) {
  const std::string user = std::to_string(::geteuid());
  const std::string group = std::to_string(::getegid());
  const auto working_folder = std::filesystem::current_path();
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || !put("/proc/self/setgroups", "deny") ||
      !put("/proc/self/uid_map", user + " " + user + " 1") ||
      !put("/proc/self/gid_map", group + " " + group + " 1") ||
      ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) {
    return false;
  }
  auto folders = writable;
  folders.push_back(own_proc_folder());
  for (const auto& folder : folders) {
    if (::mount(folder.c_str(), folder.c_str(), nullptr, MS_BIND, nullptr) != 0) return false;
  }
  if (!set_read_only("/", true)) return false;
  for (const auto& folder : folders) set_read_only(folder.c_str(), false);
  return ::chdir(working_folder.c_str()) == 0;  // step onto the writable mount
}

}  // namespace podium::confine
