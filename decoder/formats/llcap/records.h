#pragma once

// What a recording is made of. A live view is built from the same records, so the two agree.

#include "decoder/io/reader.h"

#include <variant>

namespace layerline::llcap {

// One for each connection of a process.
enum class StreamId : std::uint32_t {};

constexpr std::size_t maxDataBytes = std::size_t{4} << 20;

struct Data {
    StreamId stream{};
    Bytes bytes; // At most maxDataBytes. They compress best when they start with a packet.
};

struct Gap {
    StreamId stream{};
    std::uint64_t bytes = 0;
    std::uint64_t inferences = 0;
};

struct End {
    StreamId stream{};
};

// The readers were flushed. That decides in which order the networks and spans of several processes enter the trace.
struct Pause {
};

struct ProblemRecord {
    std::string_view kind;
    std::string_view message;
};

// Whole entries of what the relay saw of the machine.
struct MachineData {
    Bytes entries;
};

using Record = std::variant<Data, Gap, End, Pause, ProblemRecord, MachineData>;

} // namespace layerline::llcap
