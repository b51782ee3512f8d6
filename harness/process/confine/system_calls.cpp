// A seccomp filter: no network, no reaching into other processes, no leaving the process group.
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "process/confine/confine.h"

namespace podium::confine {
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
#error "add this processor's AUDIT_ARCH value"
#endif
constexpr std::uint32_t kFirstX32Call = 0x40000000;

sock_filter load(std::size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}
sock_filter answer(std::uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }
sock_filter branch(std::uint16_t test, std::uint32_t value, std::uint8_t skip_if,
                   std::uint8_t skip_else) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), skip_if, skip_else, value};
}

}  // namespace

bool filter_system_calls() {
  const sock_filter refuse = answer(SECCOMP_RET_ERRNO | EACCES);
  std::vector<sock_filter> program{
      load(offsetof(seccomp_data, arch)), branch(BPF_JEQ, kArchitecture, 1, 0), refuse,
      load(offsetof(seccomp_data, nr)),   branch(BPF_JGE, kFirstX32Call, 0, 1), refuse};
  // connect would reach local daemons; io_uring makes calls that no filter sees; the System V
  // objects and queues would outlive the worker.
  for (const std::uint32_t call :
       {SYS_connect, SYS_io_uring_setup, SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev,
        SYS_pidfd_getfd, SYS_perf_event_open, SYS_shmget, SYS_semget, SYS_msgget, SYS_mq_open}) {
    program.insert(program.end(), {branch(BPF_JEQ, call, 0, 1), refuse});
  }
  // These seem to succeed and do nothing, since build tools give up when they fail.
  for (const std::uint32_t call : {SYS_setpgid, SYS_setsid}) {
    program.insert(program.end(), {branch(BPF_JEQ, call, 0, 1), answer(SECCOMP_RET_ERRNO)});
  }
  // The CUDA driver listens on a local socket of its own.
  program.insert(program.end(),
                 {branch(BPF_JEQ, SYS_socket, 0, 3), load(offsetof(seccomp_data, args)),
                  branch(BPF_JEQ, AF_UNIX, 1, 0), refuse, answer(SECCOMP_RET_ALLOW)});
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  return ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

}  // namespace podium::confine
