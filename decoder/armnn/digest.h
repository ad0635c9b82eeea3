#pragma once

#include "decoder/armnn/execution_messages.h"
#include "model/base/bytes.h"

#include <string>
#include <variant>

namespace layerline::armnn {

// A stretch of a stream, framed and parsed, at a fifth of its size. It is all that the second stage of reading sees.
struct Digest {
    struct Run {
        Guid execution{};
        Guid workload{};
        TimeRange time;
        std::array<std::uint16_t, 8> guidSteps{}; // Of each message's own, from `execution`.

        Guid guid(std::size_t message) const { return Guid{raw(execution) + guidSteps[message]}; }
    };
    // The next `count` of `runs`.
    struct Runs {
        Guid inference{};
        Tid thread{};
        std::size_t count = 0;
    };

    // The messages that follow are of the packet there.
    struct Position {
        ByteOffset offset = 0;
    };
    struct Label {
        Guid guid{};
        std::string text;
    };
    struct EndOfMessages {
        std::size_t packetBytes = 0;
        std::optional<std::pair<Tid, Nanoseconds>> handOver; // Its last event, if it was sent for being full.
    };
    struct OtherPacket {
        PacketKind kind{};
        std::endian order{};
        ByteOffset offset = 0;
        Buffer body;

        Cursor cursor() const { return Cursor(body, order); }
    };
    struct Damage {
        std::string_view kind;
        ByteOffset offset = 0;
        std::string message;
    };

    // ExecutionWords are those of the runs that follow.
    using Entry = std::variant<Position, Label, EntityMessage, EventClassMessage, RelationshipMessage, EventMessage,
                               ExecutionWords, Runs, EndOfMessages, OtherPacket, Damage>;

    std::vector<Entry> entries;
    std::vector<Run> runs;
    ByteOffset end = 0; // Of all that was fed.
};

} // namespace layerline::armnn
