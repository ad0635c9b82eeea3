#pragma once

// The constants of Arm NN's profiling protocol. This header needs only the standard library.

#include <cstddef>
#include <cstdint>

namespace layerline::armnn {

enum class PacketKind : std::uint32_t {
    Metadata = 0x0000'0000,
    Acknowledgement = 0x0001'0000,
    CounterDirectory = 0x0002'0000,
    CounterDirectoryRequest = 0x0003'0000,
    CounterSelection = 0x0004'0000,
    JobCounterSelection = 0x0005'0000,
    ActivateTimeline = 0x0006'0000,
    DeactivateTimeline = 0x0007'0000,
    TimelineDirectory = 0x0400'0000,
    TimelineMessages = 0x0401'0000,
    CounterCapture = 0x0C00'0000,
    CountersBeforeJob = 0x0C08'0000,
    CountersAfterJob = 0x0C09'0000,
};

enum class MessageKind : std::uint32_t { Label, Entity, EventClass, Relationship, Event };
enum class RelationshipType : std::uint32_t { Retention, Execution, Data, Label };

constexpr std::uint32_t metadataMagic = 0x4549'5434;
constexpr std::size_t packetHeaderBytes = 8;
constexpr std::size_t maxPacketBodyBytes = (std::size_t{1} << 24) - 1;

// A packet's first two words, made sense of.
struct PacketHeader {
    PacketKind kind{}; // May be a value that has no name.
    std::size_t headerBytes = packetHeaderBytes;
    std::size_t bodyBytes = 0;

    static constexpr PacketHeader of(std::uint32_t first, std::uint32_t second)
    {
        constexpr std::uint32_t timelineFamily = 1;
        constexpr std::uint32_t streamIdBits = 0xFF;
        constexpr std::uint32_t hasSequenceNumber = 1U << 24;
        if (first >> 26 != timelineFamily)
            return {PacketKind{first}, packetHeaderBytes, second};
        return {PacketKind{first & ~streamIdBits}, packetHeaderBytes + (second & hasSequenceNumber ? 4 : 0),
                second & ~hasSequenceNumber};
    }

    constexpr std::size_t totalBytes() const { return headerBytes + bodyBytes; }
};

} // namespace layerline::armnn
