#pragma once

#include "model/platform/sockets.h"

#include <optional>
#include <string>

namespace layerline::relay {

constexpr std::string_view applicationSocketName = "gatord_namespace";
// Where this user's viewers find this user's relay. Anyone can reach an abstract name, so both ends check the peer.
std::string viewerSocketName();
bool isPeerThisUser(const Descriptor &socket);
std::optional<std::uint32_t> peerProcess(const Descriptor &socket);

// Abstract Unix sockets whose names are padded to the whole of sun_path, as Arm NN's is. None blocks. On failure the
// descriptor is empty and errno says why.
Descriptor listenAbstract(std::string_view name);
Descriptor connectAbstract(std::string_view name);
Descriptor acceptFrom(const Descriptor &listener);

struct TcpListener {
    Descriptor socket;
    std::string address; // With the port that was bound.
    bool isLoopback = false;
};

// Takes [ADDRESS:]PORT. Throws std::runtime_error.
TcpListener listenTcp(const std::string &where);
} // namespace layerline::relay
