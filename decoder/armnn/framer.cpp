#include "decoder/armnn/framer.h"

#include "decoder/armnn/packets.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::armnn {
namespace {

// Arm NN's packets hold 4 KB. A search trusts nothing far beyond that, which bounds what each candidate can cost.
constexpr std::size_t maxFoundBodyBytes = 16 * std::size_t{1024};

} // namespace

bool Framer::findsSoundPacket(Bytes bytes)
{
    PacketSink sink;
    Framer framer(sink);
    framer.m_buffer = bytes;
    framer.m_tail = Tail::Ended;
    for (Search search; search.position < bytes.size(); ++search.position) {
        search = framer.findSoundPacket(search.position, bytes.size());
        // Short packets, and those that are sound only by what follows them, occur by chance in other formats.
        const auto header = framer.headerAt(search.position);
        if (search.verdict == Verdict::Yes && header->bodyBytes >= 100 &&
            (header->kind == PacketKind::TimelineMessages || header->kind == PacketKind::TimelineDirectory))
            return true;
    }
    return false;
}

void Framer::feed(Bytes bytes)
{
    // Only the packet that spans two calls is copied. The rest is read where it lies.
    while (!m_held.empty() && !bytes.empty()) {
        const Bytes added = bytes.first(std::min(bytes.size(), std::max(maxFoundBodyBytes, m_held.size())));
        m_held.resize(m_held.size() + added.size());
        std::ranges::copy_backward(added, m_held.end());
        runOnHeld(Tail::MoreFollows);
        const std::size_t stillInBytes = m_held.size() <= added.size() ? m_held.size() : 0;
        m_held.resize(m_held.size() - stillInBytes);
        bytes = bytes.subspan(added.size() - stillInBytes);
    }
    if (!bytes.empty()) {
        bytes = bytes.subspan(run(bytes, Tail::MoreFollows));
        m_held.assign(bytes.begin(), bytes.end());
    }
}

const Dialect *Framer::settle()
{
    if (!m_held.empty())
        flush();
    return m_held.empty() && !m_damageStart && m_dialect ? &*m_dialect : nullptr;
}

void Framer::passOver(std::size_t bytes, bool isDamageNext)
{
    m_bufferOffset += bytes;
    if (isDamageNext)
        beginDamage(0, 0);
}

void Framer::runOnHeld(Tail tail)
{
    dropFront(m_held, run(m_held, tail));
}

std::size_t Framer::run(Bytes bytes, Tail tail)
{
    m_buffer = bytes;
    m_position = 0;
    m_tail = tail;
    if (m_bufferOffset == 0 && m_order != std::endian::big &&
        Cursor(m_buffer, std::endian::big, packetHeaderBytes).read<std::uint32_t>() == metadataMagic) {
        m_order = std::endian::big;
        m_guesses = Dialect::released(m_order);
    }
    if (m_bufferOffset + bytes.size() < packetHeaderBytes + sizeof(metadataMagic) && tail != Tail::Ended)
        return 0;
    while (m_damageStart ? skipDamage() : step()) {
    }
    m_bufferOffset += m_position;
    return m_position;
}

bool Framer::step()
{
    const std::optional<PacketHeader> header = headerAt(m_position);
    if (!header) {
        if (m_tail == Tail::Ended && m_position < m_buffer.size())
            reportCut();
        return false;
    }
    const bool isKnown = header->kind == PacketKind::TimelineMessages || nameOf(header->kind);
    if (header->bodyBytes > maxPacketBodyBytes || (!isPossible(*header) && isKnown)) {
        beginDamage(m_position, m_position + 1);
        return true;
    }
    const Verdict followed = isBoundary(m_position + header->totalBytes());
    if (followed == Verdict::NeedsMore)
        return false;
    if (followed == Verdict::No || !isKnown)
        return examine(*header);
    deliver(*header, header->bodyBytes);
    return true;
}

bool Framer::examine(const PacketHeader &header)
{
    const std::size_t start = m_position;
    const std::size_t bodyStart = std::min(start + header.headerBytes, m_buffer.size());
    const std::size_t end = start + header.totalBytes();
    const std::size_t searchFrom = std::max(m_bufferOffset + start + 1, m_examinedUntil) - m_bufferOffset;
    const Search inner = findSoundPacket(searchFrom, std::min(end, m_buffer.size()));
    m_examinedUntil = inner.verdict == Verdict::NeedsMore ? m_bufferOffset + inner.position : 0;
    if (inner.verdict == Verdict::NeedsMore)
        return false;
    const bool isOverrun = inner.verdict == Verdict::Yes;
    const bool isCut = !isOverrun && end > m_buffer.size();
    const Bytes body = m_buffer.subspan(bodyStart, std::max(inner.position, bodyStart) - bodyStart);
    const ParseEnd parsed = checkMessages(body, dialectFor(body));

    if (header.kind == PacketKind::TimelineMessages) {
        const bool isNonsense = parsed.reason == ParseEnd::Reason::Nonsense;
        const std::size_t sound = parsed.soundBytes;
        if (start + header.headerBytes <= m_buffer.size())
            deliver(header, sound);
        if (isCut && !isNonsense) {
            m_position = start;
            reportCut();
        } else if (sound < header.bodyBytes) {
            beginDamage(sound == body.size() && sound > 0 ? start : bodyStart + sound,
                        std::max(start + 1, std::min(bodyStart + sound, inner.position)));
        }
        return true;
    }
    // Arm NN's headers, known or not, leave their low half clear. Messages or metadata under another were damaged.
    const bool looksLikeHeader = (raw(header.kind) & 0xFFFF) == 0 || isBoundary(end) == Verdict::Yes;
    const bool isMislabelled =
        (body.size() >= 100 && parsed.reason == ParseEnd::Reason::Done) ||
        (header.kind != PacketKind::Metadata && Cursor(body, m_order).read<std::uint32_t>() == metadataMagic);
    if (isOverrun || !looksLikeHeader || isMislabelled)
        beginDamage(start, start + 1);
    else if (isCut)
        reportCut();
    else
        deliver(header, header.bodyBytes);
    return true;
}

void Framer::deliver(const PacketHeader &header, std::size_t bodyBytes)
{
    const std::size_t bodyStart = m_position + header.headerBytes;
    const ByteOffset offset = m_bufferOffset + m_position;
    const Bytes body = m_buffer.subspan(bodyStart, bodyBytes);
    m_position = bodyStart + bodyBytes;

    if (header.kind == PacketKind::TimelineMessages) {
        const ParseEnd parsed = m_sink.takeMessages({header, offset, body, dialectFor(body)});
        if (parsed.reason != ParseEnd::Reason::Done)
            beginDamage(bodyStart + parsed.soundBytes, bodyStart + parsed.soundBytes);
        return;
    }
    if (header.kind == PacketKind::TimelineDirectory) {
        if (auto dialect = Dialect::fromDirectory(body, m_order))
            m_dialect = std::move(dialect);
        else
            m_sink.takeProblem(problem::damaged, offset, "The timeline directory is unreadable; the usual is assumed.");
    }
    m_sink.takePacket({header, offset, body, m_dialect ? *m_dialect : m_guesses.front()});
}

void Framer::beginDamage(std::size_t position, std::size_t searchFrom)
{
    m_damageStart = m_bufferOffset + position;
    m_position = searchFrom;
}

bool Framer::skipDamage()
{
    const Search search = findSoundPacket(m_position, m_buffer.size());
    m_position = search.position;
    if (search.verdict != Verdict::Yes && m_tail != Tail::Ended)
        return false;
    const ByteOffset resumed = m_bufferOffset + m_position;
    m_sink.takeProblem(
        problem::damaged, *m_damageStart,
        search.verdict == Verdict::Yes
            ? fmt::format("The stream is damaged. Reading resumed at byte {}.", resumed)
            : fmt::format("The last {} of the stream made no sense.", formatCount(resumed - *m_damageStart, "byte")));
    m_damageStart.reset();
    return true;
}

void Framer::reportCut()
{
    m_sink.takeProblem(problem::truncated, m_bufferOffset + m_position,
                       fmt::format("The capture is cut short: it ends {} into a packet.",
                                   formatCount(m_buffer.size() - m_position, "byte")));
    m_position = m_buffer.size();
}

std::optional<PacketHeader> Framer::headerAt(std::size_t position) const
{
    Cursor cursor(m_buffer, m_order, position);
    const PacketHeader header = cursor.readHeader();
    return cursor.ranOut() ? std::nullopt : std::optional(header);
}

Framer::Verdict Framer::isBoundary(std::size_t position) const
{
    if (position == m_buffer.size() && m_tail != Tail::MoreFollows)
        return Verdict::Yes;
    const std::optional<PacketHeader> header = headerAt(position);
    if (!header)
        return lacksBytes();
    if (header->kind != PacketKind::Metadata)
        return isPossible(*header) ? Verdict::Yes : Verdict::No;
    // Its header is zero, which is all too common inside messages.
    Cursor body(m_buffer, m_order, position + packetHeaderBytes);
    const bool hasMagic = body.read<std::uint32_t>() == metadataMagic;
    return body.ranOut() ? lacksBytes() : hasMagic ? Verdict::Yes : Verdict::No;
}

Framer::Search Framer::tryCandidate(std::size_t position) const
{
    const auto judged = [&](Verdict verdict) { return Search{verdict, position + (verdict == Verdict::No)}; };
    const auto soundIf = [&](bool isSound) { return judged(isSound ? Verdict::Yes : Verdict::No); };
    const std::optional<PacketHeader> header = headerAt(position);
    if (!header)
        return judged(lacksBytes());
    if (header->bodyBytes == 0 || header->bodyBytes > maxFoundBodyBytes || !isPossible(*header))
        return judged(Verdict::No);
    if (position + header->totalBytes() > m_buffer.size())
        return judged(lacksBytes());
    const Bytes body = m_buffer.subspan(position + header->headerBytes, header->bodyBytes);
    switch (header->kind) {
    case PacketKind::Metadata:
        return soundIf(Cursor(body, m_order).read<std::uint32_t>() == metadataMagic);
    case PacketKind::TimelineDirectory:
        return soundIf(Dialect::fromDirectory(body, m_order).has_value());
    case PacketKind::TimelineMessages: {
        const ParseEnd parsed = checkMessages(body, dialectFor(body));
        if (parsed.reason == ParseEnd::Reason::Done)
            return judged(Verdict::Yes);
        // A real packet can only start about where the messages stopped making sense. Not trying the bytes before that
        // keeps the search linear.
        constexpr std::size_t doubtfulBytes = 128;
        return {Verdict::No, position + std::max(parsed.soundBytes, doubtfulBytes + 1) - doubtfulBytes};
    }
    case PacketKind::CounterDirectory:
    case PacketKind::CounterCapture:
    case PacketKind::CountersBeforeJob:
    case PacketKind::CountersAfterJob:
        return judged(isBoundary(position + header->totalBytes()));
    default:
        return judged(Verdict::No);
    }
}

Framer::Search Framer::findSoundPacket(std::size_t from, std::size_t end) const
{
    // A short cut past nearly every position: a candidate's length has two low bytes that are not both zero, and a
    // third that is.
    const std::size_t low = m_order == std::endian::little ? 4 : 6;
    const std::size_t third = m_order == std::endian::little ? 6 : 5;
    const auto isHopeless = [&](const std::uint8_t *header) {
        return header[third] != 0 || (header[low] | header[low + 1]) == 0;
    };
    const std::size_t lastWhole = std::min(end, m_buffer.size() - std::min(m_buffer.size(), packetHeaderBytes));
    for (Search search{.position = from};;) {
        while (search.position < lastWhole && isHopeless(&m_buffer[search.position]))
            ++search.position;
        if (search.position >= end)
            return {Verdict::No, end};
        search = tryCandidate(search.position);
        if (search.verdict != Verdict::No)
            return search;
    }
}

const Dialect &Framer::dialectFor(Bytes messages) const
{
    if (m_dialect)
        return *m_dialect;
    const auto soundBytes = [&](const Dialect &guess) { return checkMessages(messages, guess).soundBytes; };
    return *std::ranges::max_element(m_guesses, {}, soundBytes);
}

} // namespace layerline::armnn
