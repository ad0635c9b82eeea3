#pragma once

#include "decoder/formats/perfetto/schema.h"
#include "decoder/formats/perfetto/usual_event.h"
#include "decoder/io/bounded_arena.h"
#include "decoder/io/inflater.h"

#include <functional>

namespace layerline::perfetto {

// Perfetto's own limit.
constexpr std::size_t maxPacketBytes = std::size_t{256} << 20;

// For its fields once parsed, not counting the contents of texts. Real packets take a few MiB at most.
constexpr std::size_t maxParsedPacketBytes = std::size_t{128} << 20;

// The last packet parsed. A small one reuses the memory of those before it; a large one gets a bounded arena.
class PacketParser
{
public:
    enum class Outcome : std::uint8_t { Parsed, Invalid, TooComplex };

    Outcome parse(Bytes body);
    const pb::TracePacket &packet() const { return *m_packet; }

private:
    pb::TracePacket m_small;
    std::optional<BoundedArena> m_arena;
    pb::TracePacket *m_packet = &m_small;
};

bool startsWithPackets(Bytes head);

// Cuts bytes into packets, and puts the contents of a compressed one in its place. After damage it looks for the next
// sound packet.
class PacketStream
{
public:
    // The offset is that of the packet in the file, or of the compressed one that holds it.
    struct Handler {
        std::function<void(const pb::TracePacket &, ByteOffset)> any;
        std::function<bool(const UsualEvent &, ByteOffset)> usual; // If it declines, the other has the packet.
    };

    PacketStream(ProblemList &problems, ExpansionLimit &expansion, Handler handle)
        : m_problems(problems), m_expansion(expansion), m_handle(std::move(handle))
    {
    }

    void feed(Bytes bytes);
    void finish();

private:
    // Returns the number of bytes it is done with.
    std::size_t consume(Bytes bytes, bool isEnd);
    bool takeUsual(Bytes body, std::size_t size);
    bool parse(Bytes body);
    void deliver(std::size_t size);
    void unpack(Codec codec, Bytes compressed);
    ByteOffset reportedOffset() const { return m_containerOffset.value_or(m_offset); }

    ProblemList &m_problems;
    ExpansionLimit &m_expansion;
    Handler m_handle;
    PacketParser m_parser;
    UsualEvent m_usual;
    std::vector<std::uint8_t> m_pending;
    ByteOffset m_offset = 0;
    std::optional<ByteOffset> m_containerOffset;
    std::optional<Problem> m_gap;    // Set while looking for a sound packet.
    std::uint64_t m_wastedBytes = 0; // Parsed in vain while looking.
};

} // namespace layerline::perfetto
