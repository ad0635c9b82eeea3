#include "model/platform/sockets.h"

#include <array>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace layerline {

namespace {

bool isPassing(int error)
{
    return error == EAGAIN || error == EINTR;
}

} // namespace

Descriptor::~Descriptor()
{
    const int error = errno;
    if (m_number >= 0)
        ::close(m_number);
    errno = error;
}

Descriptor newSocket(int family)
{
    return Descriptor(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

std::pair<Descriptor, Descriptor> newSocketPair()
{
    std::array<int, 2> ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool becomesReady(const Descriptor &socket, Readiness readiness, std::chrono::milliseconds within)
{
    pollfd watched{socket.get(), readiness == Readiness::ToReceive ? short{POLLIN} : short{POLLOUT}};
    return ::poll(&watched, 1, static_cast<int>(within.count())) > 0;
}

void sendWithoutDelay(const Descriptor &socket)
{
    const int yes = 1;
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

std::optional<Bytes> receiveSome(const Descriptor &socket, std::span<std::uint8_t> room)
{
    const ssize_t count = ::recv(socket.get(), room.data(), room.size(), MSG_DONTWAIT);
    if (count > 0)
        return room.first(count);
    return count < 0 && isPassing(errno) ? std::optional(Bytes()) : std::nullopt;
}

std::optional<std::size_t> sendSome(const Descriptor &socket, Bytes bytes)
{
    const ssize_t count = ::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
        return count;
    return isPassing(errno) ? std::optional<std::size_t>(0) : std::nullopt;
}

bool sendFrom(const Descriptor &socket, Buffer &outbox)
{
    const std::optional<std::size_t> sent = outbox.empty() ? 0 : sendSome(socket, outbox);
    dropFront(outbox, sent.value_or(outbox.size()));
    return sent.has_value();
}

bool writeAll(int descriptor, Bytes bytes)
{
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes = bytes.subspan(count);
        } else if (isPassing(errno)) {
            pollfd writable{descriptor, POLLOUT};
            ::poll(&writable, 1, -1);
        } else {
            return false;
        }
    }
    return true;
}

} // namespace layerline
