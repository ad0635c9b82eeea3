#pragma once

#include "model/base/bytes.h"

#include <chrono>
#include <optional>
#include <utility>

namespace layerline {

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

// On failure these are empty, and errno says why. The first does not block.
Descriptor newSocket(int family);
std::pair<Descriptor, Descriptor> newSocketPair();

enum class Readiness : std::uint8_t { ToReceive, ToSend };
bool becomesReady(const Descriptor &socket, Readiness readiness, std::chrono::milliseconds within);

void sendWithoutDelay(const Descriptor &socket);

// Neither waits. Both are empty once the connection has ended, and otherwise say how much was moved.
std::optional<Bytes> receiveSome(const Descriptor &socket, std::span<std::uint8_t> room);
std::optional<std::size_t> sendSome(const Descriptor &socket, Bytes bytes);
// Takes what it sends off the front. False once the connection has ended.
bool sendFrom(const Descriptor &socket, Buffer &outbox);

// Waits as long as it must. On failure errno says why.
bool writeAll(int descriptor, Bytes bytes);

} // namespace layerline
