#include "model/platform/tcp.h"

#include <memory>
#include <netdb.h>
#include <system_error>

namespace layerline {

TcpConnection connectTcp(const std::string &host, std::uint16_t port,
                         const std::function<bool(const Descriptor &)> &awaitSending)
{
    const addrinfo wanted{.ai_socktype = SOCK_STREAM};
    addrinfo *found = nullptr;
    if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found))
        return {.isHostKnown = false, .failure = ::gai_strerror(error)};
    const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> addresses(found, ::freeaddrinfo);

    int error = 0;
    for (const addrinfo *address = found; address; address = address->ai_next) {
        Descriptor socket = newSocket(address->ai_family);
        socklen_t size = sizeof(error);
        if (!socket || (::connect(socket.get(), address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)) {
            error = errno;
        } else if (!awaitSending(socket)) {
            error = ETIMEDOUT;
        } else if (::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == 0) {
            sendWithoutDelay(socket);
            return {std::move(socket)};
        }
    }
    return {.failure = std::generic_category().message(error)};
}

} // namespace layerline
