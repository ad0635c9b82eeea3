#include "app/relay/tcp_peers.h"

#include <array>
#include <cstring>
#include <fstream>
#include <netinet/in.h>
#include <sstream>
#include <unistd.h>

namespace layerline::relay {
namespace {

struct Endpoint {
    std::string text; // As the kernel's table of sockets ends it. An IPv4 address may be inside an IPv6 one there.
    bool isLoopback = false;

    std::string_view address() const { return std::string_view(text).substr(0, text.find(':')); }
};

std::optional<Endpoint> endpointOf(const Descriptor &socket, decltype(&::getpeername) ask)
{
    sockaddr_in6 six{};
    socklen_t size = sizeof(six);
    if (ask(socket.get(), reinterpret_cast<sockaddr *>(&six), &size) != 0)
        return std::nullopt;
    sockaddr_in four{};
    std::memcpy(&four, &six, sizeof(four));
    std::array<std::uint32_t, 4> words{0, 0, 0, four.sin_addr.s_addr};
    const bool isFour = six.sin6_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&six.sin6_addr);
    if (six.sin6_family == AF_INET6)
        std::memcpy(words.data(), &six.sin6_addr, sizeof(words));
    std::array<char, 48> text{};
    std::snprintf(text.data(), text.size(), "%08X%08X%08X%08X:%04X", words[0], words[1], words[2], words[3],
                  ntohs(six.sin6_port));
    return Endpoint{&text[isFour ? 24 : 0],
                    isFour ? ntohl(words[3]) >> 24 == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&six.sin6_addr)};
}

} // namespace

bool isOtherLocalUser(const Descriptor &socket)
{
    const std::optional<Endpoint> peer = endpointOf(socket, ::getpeername);
    const std::optional<Endpoint> own = endpointOf(socket, ::getsockname);
    if (!peer || !own)
        return true;
    for (const char *table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
        std::ifstream file(table);
        for (std::string line; std::getline(file, line);) {
            std::array<std::string, 8> cells;
            std::istringstream words(line);
            for (std::string &cell : cells)
                words >> cell;
            // A socket that is closing shows root as its owner, so it must be established.
            const auto &[slot, local, remote, state, queues, timer, retransmits, user] = cells;
            if (local.ends_with(peer->text) && remote.ends_with(own->text))
                return state != "01" || (user != std::to_string(::geteuid()) && user != "0");
        }
    }
    return peer->isLoopback || peer->address() == own->address();
}

} // namespace layerline::relay
