#include "app/relay/listening.h"

#include "model/base/parsing.h"

#include <arpa/inet.h>
#include <cstring>
#include <stdexcept>
#include <sys/socket.h>
#include <sys/un.h>
#include <system_error>
#include <unistd.h>

namespace layerline::relay {
namespace {

sockaddr_un abstractAddress(std::string_view name)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    name.copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
    return address;
}

// Binds, listens, and reads back the address.
template <typename Address>
Descriptor listenAt(int family, Address &address)
{
    Descriptor socket = newSocket(family);
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof(address);
    const int yes = 1;
    if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) != 0 ||
        ::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
        ::getsockname(socket.get(), generic, &size) != 0)
        return {};
    return socket;
}

std::optional<ucred> peerOf(const Descriptor &socket)
{
    ucred peer{};
    socklen_t size = sizeof(peer);
    return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? std::optional(peer) : std::nullopt;
}

} // namespace

std::string viewerSocketName()
{
    return "layerline-relay-" + std::to_string(::geteuid());
}

bool isPeerThisUser(const Descriptor &socket)
{
    const std::optional<ucred> peer = peerOf(socket);
    return peer && peer->uid == ::geteuid();
}

std::optional<std::uint32_t> peerProcess(const Descriptor &socket)
{
    const std::optional<ucred> peer = peerOf(socket);
    return peer && peer->pid > 0 ? std::optional(static_cast<std::uint32_t>(peer->pid)) : std::nullopt;
}

Descriptor listenAbstract(std::string_view name)
{
    sockaddr_un address = abstractAddress(name);
    return listenAt(AF_UNIX, address);
}

Descriptor connectAbstract(std::string_view name)
{
    const sockaddr_un address = abstractAddress(name);
    Descriptor socket = newSocket(AF_UNIX);
    if (!socket || ::connect(socket.get(), reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0)
        return {};
    return socket;
}

Descriptor acceptFrom(const Descriptor &listener)
{
    return Descriptor(::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

TcpListener listenTcp(const std::string &where)
{
    const std::size_t colon = where.rfind(':');
    const std::string_view portText = std::string_view(where).substr(colon == std::string::npos ? 0 : colon + 1);
    std::string host = colon == std::string::npos ? "localhost" : where.substr(0, colon);
    if (host == "localhost")
        host = "127.0.0.1";
    std::optional<std::uint16_t> port = parseNumber<std::uint16_t>(portText);
    if (!port)
        throw std::runtime_error("--listen takes [ADDRESS:]PORT, with a port from 0 to 65535.");

    TcpListener listener;
    const bool isBracketed = host.starts_with('[') && host.ends_with(']');
    sockaddr_in four{.sin_family = AF_INET, .sin_port = htons(*port)};
    sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_port = htons(*port)};
    if (::inet_pton(AF_INET, host.c_str(), &four.sin_addr) == 1) {
        listener.socket = listenAt(AF_INET, four);
        listener.isLoopback = ntohl(four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
        port = ntohs(four.sin_port);
    } else if (isBracketed && ::inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &six.sin6_addr) == 1) {
        listener.socket = listenAt(AF_INET6, six);
        listener.isLoopback = IN6_IS_ADDR_LOOPBACK(&six.sin6_addr);
        port = ntohs(six.sin6_port);
    } else {
        throw std::runtime_error("--listen takes a numeric address, such as 127.0.0.1 or [::1].");
    }
    if (!listener.socket)
        throw std::runtime_error("Cannot listen on " + where + ": " + std::strerror(errno) + ". Choose another port.");
    listener.address = host + ':' + std::to_string(*port);
    return listener;
}

} // namespace layerline::relay
