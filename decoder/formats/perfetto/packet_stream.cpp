#include "decoder/formats/perfetto/packet_stream.h"

#include <fmt/format.h>

namespace layerline::perfetto {
namespace {

struct Frame {
    enum class State : std::uint8_t { Whole, Incomplete, Invalid };

    State state = State::Invalid;
    Bytes body;
    std::size_t size = 0;
};

Frame frameAt(Bytes bytes, std::size_t maxBodyBytes)
{
    constexpr std::size_t maxHeaderBytes = 6;
    if (!bytes.empty() && bytes[0] != packetKey)
        return {};
    std::uint64_t length = 0;
    for (std::size_t at = 1; at < maxHeaderBytes; ++at) {
        if (at >= bytes.size())
            return {Frame::State::Incomplete};
        length |= std::uint64_t{bytes[at] & 0x7FU} << (7 * (at - 1));
        if (bytes[at] >= 0x80)
            continue;
        if (length > maxBodyBytes)
            break;
        if (length > bytes.size() - at - 1)
            return {Frame::State::Incomplete};
        return {Frame::State::Whole, bytes.subspan(at + 1, length), at + 1 + length};
    }
    return {};
}

// Many messages inside a packet would pass for one, but only a packet has these.
bool isSurelyPacket(const pb::TracePacket &packet)
{
    return packet.has_trusted_packet_sequence_id() || packet.has_compressed_packets() ||
           packet.has_zstd_compressed_packets() ||
           (packet.ftrace_events().has_cpu() && packet.ftrace_events().event_size() > 0);
}

} // namespace

PacketParser::Outcome PacketParser::parse(Bytes body)
{
    constexpr std::size_t smallBytes = std::size_t{64} << 10;
    m_packet = &m_small;
    m_arena.reset();
    try {
        if (body.size() > smallBytes)
            m_packet = &m_arena.emplace(maxParsedPacketBytes).make<pb::TracePacket>();
        return m_packet->ParseFromArray(body.data(), static_cast<int>(body.size())) ? Outcome::Parsed
                                                                                    : Outcome::Invalid;
    } catch (const ArenaFull &) {
        parse({});
        return Outcome::TooComplex;
    }
}

bool startsWithPackets(Bytes head)
{
    // Text can start with a line feed, which is the key of a packet, but it lacks the low bytes of numbers and keys.
    constexpr std::size_t sampleBytes = 4096;
    constexpr int enoughPackets = 3;
    if (std::ranges::none_of(head.first(std::min(head.size(), sampleBytes)),
                             [](std::uint8_t byte) { return byte < '\t'; }))
        return false;
    PacketParser parser;
    for (int count = 0; count < enoughPackets; ++count) {
        const Frame frame = frameAt(head, maxPacketBytes);
        if (frame.state == Frame::State::Incomplete)
            return count > 0 || head.size() == recognitionBytes;
        if (frame.state == Frame::State::Invalid || parser.parse(frame.body) == PacketParser::Outcome::Invalid)
            return false;
        if (parser.packet().has_trusted_packet_sequence_id())
            return true;
        head = head.subspan(frame.size);
    }
    return true;
}

void PacketStream::feed(Bytes bytes)
{
    m_pending.insert(m_pending.end(), bytes.begin(), bytes.end());
    dropFront(m_pending, consume(m_pending, false));
}

void PacketStream::finish()
{
    consume(std::exchange(m_pending, {}), true);
    if (m_gap)
        m_problems.report(m_gap->kind, m_gap->offset, m_gap->message);
}

std::size_t PacketStream::consume(Bytes bytes, bool isEnd)
{
    constexpr std::size_t maxBytesAfterGap = std::size_t{1} << 20;
    constexpr std::string_view skipped = "Bytes that are not a packet were skipped. Spans near them may be missing or "
                                         "wrongly paired.";
    std::size_t done = 0;
    while (done < bytes.size()) {
        const Bytes rest = bytes.subspan(done);
        const Frame frame = frameAt(rest, m_gap ? maxBytesAfterGap : maxPacketBytes);
        const bool isWhole = frame.state == Frame::State::Whole;
        const bool isLast = isWhole && frame.size == rest.size();
        if (!isEnd && (frame.state == Frame::State::Incomplete || isLast))
            break;

        const bool isFollowedByPacket = isWhole && (isLast || rest[frame.size] == packetKey);
        std::size_t step = 1;
        if (isWhole && !m_gap && takeUsual(frame.body, frame.size)) {
            step = frame.size;
        } else if (isWhole && (!m_gap || isFollowedByPacket) && parse(frame.body)) {
            if (m_gap)
                m_problems.report(problem::damaged, m_gap->offset, skipped);
            m_gap.reset();
            deliver(frame.size);
            step = frame.size;
        } else if (!m_gap) {
            const bool isCut = frame.state == Frame::State::Incomplete;
            m_gap = Problem{std::string(isCut ? problem::truncated : problem::damaged), 1, reportedOffset(),
                            std::string(isCut ? "The last packet is cut short." : skipped)};
            // Its length was probably right, and what is inside it could be mistaken for packets.
            if (isFollowedByPacket && frame.size < maxBytesAfterGap)
                step = frame.size;
        }
        done += step;
        m_offset += step;
    }
    return done;
}

bool PacketStream::takeUsual(Bytes body, std::size_t size)
{
    if (!m_usual.read(body) || !m_handle.usual(m_usual, reportedOffset()))
        return false;
    m_expansion.noteInput(m_containerOffset ? 0 : size);
    return true;
}

bool PacketStream::parse(Bytes body)
{
    using enum PacketParser::Outcome;
    if (!m_gap) {
        const PacketParser::Outcome outcome = m_parser.parse(body);
        if (outcome == TooComplex) {
            m_problems.report(
                problem::limit, reportedOffset(),
                fmt::format("A packet whose fields take more than {} MiB was skipped.", maxParsedPacketBytes >> 20));
        }
        return outcome != Invalid;
    }
    // Keeps the search linear where nearly every position looks like a long packet.
    constexpr std::uint64_t allowance = 16 << 20;
    if (m_wastedBytes > allowance + 4 * m_offset)
        return false;
    const bool isSound = m_parser.parse(body) == Parsed && isSurelyPacket(m_parser.packet());
    m_wastedBytes += isSound ? 0 : body.size();
    return isSound;
}

void PacketStream::deliver(std::size_t size)
{
    const pb::TracePacket &packet = m_parser.packet();
    if (packet.has_compressed_packets()) {
        unpack(Codec::Zlib, asBytes(packet.compressed_packets()));
    } else if (packet.has_zstd_compressed_packets()) {
        unpack(Codec::Zstd, asBytes(packet.zstd_compressed_packets()));
    } else {
        m_expansion.noteInput(m_containerOffset ? 0 : size);
        m_handle.any(packet, reportedOffset());
    }
}

void PacketStream::unpack(Codec codec, Bytes compressed)
{
    if (m_containerOffset) {
        m_problems.report(problem::limit, m_containerOffset, "A compressed packet inside another was skipped.");
        return;
    }
    PacketStream inner(m_problems, m_expansion, m_handle);
    inner.m_containerOffset = m_offset;
    Inflater inflater(codec, m_expansion);
    inflater.feed(compressed, [&](Bytes bytes) { inner.feed(bytes); });
    if (inflater.state() != Inflater::State::Ended)
        m_problems.report(problem::damaged, m_offset,
                          "A compressed packet is damaged: its events may be wrong or lost.");
    inner.finish();
}

} // namespace layerline::perfetto
