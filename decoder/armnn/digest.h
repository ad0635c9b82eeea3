#pragma once

#include "decoder/armnn/execution_messages.h"
#include "model/base/bytes.h"

#include <string>
#include <variant>

namespace layerline::armnn {

// A stretch of a stream, framed and parsed, at a fifth of its size. It is all that the second stage of reading sees.
struct Digest {
    // One with the usual GUIDs.
    struct Run {
        Guid execution{};
        Guid endEvent{};
        Guid workload{};
        TimeRange time;

        Guid startEvent() const { return ExecutionMessages::usualGuids(execution, endEvent)[4]; }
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

    struct EndOfMessages {
        std::size_t packetBytes = 0;
        std::optional<std::pair<Tid, Nanoseconds>> handOver; // Its last event, if it was sent for being full.
    };
    struct OtherPacket {
        PacketKind kind{};
        std::endian order = std::endian::little;
        ByteOffset offset = 0;
        Buffer body;

        Cursor cursor() const { return Cursor(body, order); }
    };
    struct Damage {
        std::string_view kind;
        ByteOffset offset = 0;
        std::string message;
    };

    struct Label {
        Guid guid{};
        std::size_t size = 0; // Its text is the next that many bytes of `texts`.
    };
    // The next of `rareOnes`.
    struct Rare {
    };

    // ExecutionWords are those of the runs that follow.
    using Entry = std::variant<Position, Label, EntityMessage, EventClassMessage, RelationshipMessage, EventMessage,
                               ExecutionWords, Runs, EndOfMessages, Rare>;

    std::vector<Entry> entries;
    std::vector<Run> runs;
    std::string texts;
    std::vector<std::variant<OtherPacket, Damage, ExecutionMessages>> rareOnes;
    ByteOffset end = 0; // Of all that was fed.
};

} // namespace layerline::armnn
