#include "process/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include "core/error.h"

namespace podium {

FileLock::FileLock(const fs::path& path, const std::function<void()>& before_waiting) {
  // Writing is what NFS wants of a lock. Another user's file in /tmp opens only without O_CREAT.
  for (const int flags : {O_RDWR | O_CREAT, O_RDWR, O_RDONLY}) {
    const int earlier = errno;
    fd_ = Fd(::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, 0666));
    if (fd_) break;
    if (errno == ENOENT && !(flags & O_CREAT)) errno = earlier;
  }
  if (!fd_) throw_system_error("open the lock " + path.string());
  if (::flock(fd_.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK && before_waiting) before_waiting();
  if (::flock(fd_.get(), LOCK_EX) != 0) throw_system_error("lock " + path.string());
}

}  // namespace podium
