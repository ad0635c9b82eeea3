#pragma once

#include "decoder/io/bytes.h"

#include <optional>
#include <string>
#include <utility>

namespace layerline::relay {

class Descriptor
{
public:
    Descriptor() = default;
    explicit Descriptor(int number) : m_number(number) {}
    Descriptor(Descriptor &&other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor &operator=(Descriptor other) noexcept
    {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor();

    int get() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }

private:
    int m_number = -1;
};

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
void sendWithoutDelay(const Descriptor &socket);

// Neither waits. Both are empty once the connection has ended, and otherwise say how much was moved.
std::optional<Bytes> receiveSome(const Descriptor &socket, std::span<std::uint8_t> room);
std::optional<std::size_t> sendSome(const Descriptor &socket, Bytes bytes);
// Takes what it sends off the front. False once the connection has ended.
bool sendFrom(const Descriptor &socket, Buffer &outbox);

// Waits as long as it must. On failure errno says why.
bool writeAll(int descriptor, Bytes bytes);

} // namespace layerline::relay
