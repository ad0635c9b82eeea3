#pragma once

#include <cstdint>

#include <perfetto.pb.h>

namespace layerline::perfetto {

// A file is packets, each this key, a varint length and a TracePacket.
constexpr std::uint8_t packetKey = 0x0A;

enum SequenceFlag : std::uint32_t { StateCleared = 1, NeedsState = 2 };
enum EventType : std::int32_t { SliceBegin = 1, SliceEnd = 2, InstantEvent = 3, CounterEvent = 4 };

} // namespace layerline::perfetto
