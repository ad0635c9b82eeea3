#pragma once

#include "model/platform/sockets.h"

#include <functional>
#include <string>

namespace layerline {

struct TcpConnection {
    Descriptor socket;
    bool isHostKnown = true;
    std::string failure; // The system's words, if there is no socket.
};
// Tries each address of the host. `awaitSending` waits for one to answer, and says whether it did.
TcpConnection connectTcp(const std::string &host, std::uint16_t port,
                         const std::function<bool(const Descriptor &)> &awaitSending);

} // namespace layerline
