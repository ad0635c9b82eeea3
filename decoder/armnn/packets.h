#pragma once

// The bodies of the packets that are not part of the timeline.

#include "decoder/armnn/cursor.h"
#include "decoder/armnn/wire.h"
#include "decoder/io/reader.h"

namespace layerline::armnn {

// Empty for a header that Arm NN does not define.
std::optional<std::string_view> nameOf(PacketKind kind);
// Whether it is one that a profiler sends to Arm NN.
bool isCommand(PacketKind kind);
// Whether Arm NN defines the header, and a packet of that kind can have that length.
bool isPossible(const PacketHeader &header);

struct Metadata {
    Pid pid{};
    // Each is empty if its offset points outside the packet.
    std::optional<std::string> info;
    std::optional<std::string> hardwareVersion;
    std::optional<std::string> softwareVersion;
    std::optional<std::string> processName;
};

std::optional<Metadata> parseMetadata(Cursor body);

struct CounterDeclaration {
    CounterInfo info;
    double multiplier = 1;
};

// One declaration for each uid: a counter of a device with several cores gives one for each core.
std::optional<std::vector<CounterDeclaration>> parseCounterDirectory(Cursor body);

struct CounterCapture {
    Nanoseconds time = 0;
    std::optional<Guid> job;
    std::vector<std::pair<std::uint16_t, std::uint32_t>> values; // By uid.
};

std::optional<CounterCapture> parseCounterCapture(PacketKind kind, Cursor body);

} // namespace layerline::armnn
