#pragma once

// The protocol between the relay and a viewer; docs/live.md describes it. Each side sends a greeting and then frames.

#include "decoder/armnn/cursor.h"

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

namespace layerline::relay {

using Clock = std::chrono::steady_clock;

constexpr std::uint32_t linkVersion = 1;
constexpr std::size_t maxFrameBytes = std::size_t{4} << 20;
constexpr std::chrono::seconds heartbeatPeriod{1};

// The relay numbers the processes that connect to it.
enum class ProcessKey : std::uint32_t {};

enum class FrameType : std::uint32_t {
    Heartbeat = 0, // Either way. The relay's first answers Attach.

    Welcome = 1,   // u64 instance: positions mean something only to the relay that gave them.
    Data = 2,      // A DataHeader, then bytes of the process's stream.
    Ended = 3,     // ProcessKey, u32 1 if the viewer has been sent, or told of, everything.
    Notice = 4,    // Text for the user.
    Forgotten = 5, // u64 processes discarded so far that no viewer had received.
    CaughtUp = 6,  // Answers CatchUp.

    Select = 16,   // A CounterSelection.
    Attach = 17,   // A ProcessKey and a Position for each process that the viewer has some of.
    Received = 18, // ProcessKey of an ended process that the relay need not keep.
    CatchUp = 19,  // Asks to be told when all that the relay holds now has been sent.
};

// How far into a process's stream a viewer is, counting what was dropped.
struct Position {
    std::uint64_t bytes = 0;
    std::uint64_t inferences = 0;
};

using Positions = std::map<ProcessKey, Position>;

// The record of the machine during an application's life travels as a process of its own.
enum class StreamKind : std::uint32_t { Application, Machine };

struct DataHeader {
    ProcessKey process{};
    StreamKind kind = StreamKind::Application;
    Position end;
    Position dropped; // What is missing between the frame before and the end of this one's first packet.
};
static_assert(sizeof(DataHeader) == 40);

struct CounterSelection {
    std::uint32_t periodMicroseconds = 10'000;
    std::optional<std::set<std::uint16_t>> uids; // Without a list, all that each process has.

    Buffer encoded() const;
    static CounterSelection decoded(Bytes body);
    bool operator==(const CounterSelection &) const = default;
};

struct Frame {
    FrameType type{}; // May be a value that has no name, which is to be skipped.
    Bytes body;
};

// The peer does not speak this protocol, or not this version of it.
class LinkError : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

// Numbers are little-endian, as in Arm NN's packets, and are read as those are.
using armnn::Cursor;
static_assert(std::endian::native == std::endian::little);

template <typename... Numbers>
void put(Buffer &buffer, Numbers... numbers)
{
    std::size_t position = buffer.size();
    buffer.resize(position + (sizeof(Numbers) + ...));
    ((std::memcpy(&buffer[position], &numbers, sizeof(Numbers)), position += sizeof(Numbers)), ...);
}

void putGreeting(Buffer &out);
void putFrame(Buffer &out, FrameType type, Bytes body = {});

template <typename... Numbers>
void putNumbers(Buffer &out, FrameType type, Numbers... numbers)
{
    put(out, type, static_cast<std::uint32_t>((sizeof(Numbers) + ...)), numbers...);
}

class FrameReader
{
public:
    void feed(Bytes bytes);
    // Valid until the next feed. Throws LinkError.
    std::optional<Frame> next();

private:
    Buffer m_bytes;
    std::size_t m_position = 0;
    bool m_isGreeted = false;
};

// "512K", "64M" or "1G", in bytes. Empty unless it is from 64K to 64G.
std::optional<std::uint64_t> parseBufferSize(std::string_view text);

} // namespace layerline::relay
