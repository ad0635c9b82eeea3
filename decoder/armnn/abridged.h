#pragma once

#include "decoder/armnn/digest.h"

namespace layerline::armnn {

// A stretch of a stream with whole runs cut out and given as numbers. Its packets' lengths are lowered by as much.
struct Abridged {
    // One or more runs that follow each other in a packet. Both places are in `content`, and neither goes back from one
    // group to the next.
    struct Group {
        std::size_t packet = 0;
        std::size_t position = 0;
        Guid inference{};
        Tid thread{};
        std::span<const Digest::Run> runs;
    };

    Bytes content;
    std::span<const Group> groups;
    ExecutionWords words;
    std::size_t threadIdBytes = 0;

    std::size_t bytesOf(std::span<const Group> some) const;
    // The stream's own bytes for [first, end) of the content, which is where `some` lie. They are kept in `room`.
    Bytes restore(std::size_t first, std::size_t end, std::span<const Group> some, Buffer &room) const;
    Bytes restore(Buffer &room) const { return groups.empty() ? content : restore(0, content.size(), groups, room); }
};

// Modulo 2^32.
void addToPacketLength(void *header, std::uint32_t bytes);

} // namespace layerline::armnn
