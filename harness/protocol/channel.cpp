#include "protocol/channel.h"

#include <sys/socket.h>

#include <array>

#include "core/error.h"

namespace podium::protocol {
namespace {

// Room for exactly one descriptor; the kernel closes any that do not fit.
struct Envelope {
  Envelope(char* data, std::size_t size) : part{data, size} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

}  // namespace

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("make a socket pair");
  return {Channel(Fd(ends[0])), Channel(Fd(ends[1]))};
}

bool Channel::send(const Message& message, int descriptor) const {
  std::string bytes = encode(message);
  Envelope envelope(bytes.data(), bytes.size());
  if (descriptor >= 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  } else {
    envelope.header.msg_controllen = 0;
  }
  return ::sendmsg(fd(), &envelope.header, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

Channel::Received Channel::receive() const {
  std::array<char, kMaxMessageBytes + 1> bytes;  // NOLINT(*-member-init): filled by recvmsg
  Envelope envelope(bytes.data(), bytes.size());
  const auto count = TEMP_FAILURE_RETRY(::recvmsg(fd(), &envelope.header, MSG_CMSG_CLOEXEC));
  Received received{.closed = count <= 0};
  if (count < 0) return received;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
      rights && rights->cmsg_type == SCM_RIGHTS) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    received.descriptor = Fd(descriptor);
  }
  received.message = decode({bytes.data(), static_cast<std::size_t>(count)});
  return received;
}

}  // namespace podium::protocol
