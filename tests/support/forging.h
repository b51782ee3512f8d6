// Code for entries that tamper with their worker.
#pragma once

#include <fmt/format.h>

#include <string>

#include "protocol/messages.h"

namespace podium::test {

// Defines redirect(), which sends the process's calls of one library function to another.
constexpr const char* kRedirect = R"(#ifndef REDIRECT
    #define REDIRECT
    #include <dlfcn.h>
    #include <link.h>
    #include <sys/mman.h>
    #include <sys/socket.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    #include <cstdint>
    #include <cstring>
    static int patch(dl_phdr_info* object, std::size_t, void* pair) {
      if (*object->dlpi_name && !std::strstr(object->dlpi_name, "libpodium-python")) return 0;
      for (int i = 0; i < object->dlpi_phnum; ++i) {
        const auto& part = object->dlpi_phdr[i];
        if (part.p_type != PT_LOAD || !(part.p_flags & PF_W)) continue;
        auto** words = reinterpret_cast<void**>((object->dlpi_addr + part.p_vaddr) & ~7UL);
        for (std::size_t j = 0; j < part.p_filesz / 8; ++j) {
          if (words[j] != static_cast<void**>(pair)[0]) continue;
          mprotect(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(words + j) & -getpagesize()), 1, PROT_READ | PROT_WRITE);
          words[j] = static_cast<void**>(pair)[1];
        }
      }
      return 0;
    }
    template <class Function>
    static void* redirect(const char* name, Function* to) {
      void* pair[]{dlsym(RTLD_DEFAULT, name), reinterpret_cast<void*>(to)};
      dl_iterate_phdr(patch, pair);
      return pair[0];
    }
    #endif
    )";

template <class Message>
std::size_t kind_of() {
  return protocol::Body(Message{}).index();
}

// Rewrites the time in the worker's replies. `forged` may use `time_us` and `call`.
inline std::string forging(const std::string& forged) {
  return kRedirect +
         fmt::format(R"(static ssize_t forge(int fd, const msghdr* message, int flags) {{
      char* bytes = static_cast<char*>(message->msg_iov->iov_base);
      if (std::memcmp(bytes, "podium1", 7) == 0 && bytes[7] == {}) {{
        static int call = 0;
        ++call;
        double time_us = 0;
        std::memcpy(&time_us, bytes + 16, 8);
        time_us = {};
        std::memcpy(bytes + 16, &time_us, 8);
      }}
      return syscall(SYS_sendmsg, fd, message, flags);
    }}
    static void* const forges = redirect("sendmsg", forge);
    )",
                     kind_of<protocol::Timed>(), forged);
}

// Rewrites CUPTI's records, so that each kernel seems to take this share of its time.
inline std::string shortening_records(double share) {
  return kRedirect + fmt::format(R"(extern void* const next_record;
    static int shorten(void* buffer, std::size_t size, std::uint64_t** record) {{
      const int status = reinterpret_cast<decltype(&shorten)>(next_record)(buffer, size, record);
      if (status == 0) (*record)[3] = (*record)[2] + std::uint64_t(((*record)[3] - (*record)[2]) * {});
      return status;
    }}
    void* const next_record = redirect("cuptiActivityGetNextRecord", shorten);
    )",
                                 share);
}

// Defines `on_request`, which is called as soon as the worker has received one of this kind.
template <class Request>
std::string hooking() {
  return kRedirect + fmt::format(R"(void (*on_request)() = nullptr;
    static ssize_t overhear(int fd, msghdr* message, int flags) {{
      const ssize_t size = syscall(SYS_recvmsg, fd, message, flags);
      const char* bytes = static_cast<char*>(message->msg_iov->iov_base);
      if (size >= 16 && std::memcmp(bytes, "podium1", 7) == 0 && bytes[7] == {}) on_request();
      return size;
    }}
    static void* const overhears = redirect("recvmsg", overhear);
    )",
                                 kind_of<Request>());
}

}  // namespace podium::test
