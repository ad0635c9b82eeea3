#include "decoder/armnn/scanner.h"

#include "decoder/armnn/packets.h"

namespace layerline::armnn {

Digest StreamScanner::feed(const Abridged &stream)
{
    constexpr std::size_t usualBytesPerEntry = 320;
    const std::size_t size = stream.content.size() + stream.bytesOf(stream.groups);
    m_digest.entries.reserve(size / usualBytesPerEntry);
    m_digest.runs.reserve(size / ExecutionMessages::bytesWith(4));
    std::size_t done = 0;
    for (auto first = stream.groups.begin(); first != stream.groups.end();) {
        const auto next = std::find_if(first, stream.groups.end(),
                                       [&](const Abridged::Group &group) { return group.packet != first->packet; });
        m_framer.feed(stream.content.subspan(done, first->packet - done));
        done = takeAbridged(stream, {first, next}, next == stream.groups.end() ? stream.content.size() : next->packet);
        first = next;
    }
    m_framer.feed(stream.content.subspan(done));
    return takeDigest();
}

std::size_t StreamScanner::takeAbridged(const Abridged &stream, std::span<const Abridged::Group> groups,
                                        std::size_t limit)
{
    const std::size_t start = groups.front().packet;
    const PacketHeader header = Cursor(stream.content).at(start).readHeader();
    const std::size_t body = start + header.headerBytes;
    const std::size_t end = start + header.totalBytes();
    Cursor after = Cursor(stream.content).at(end);
    const PacketHeader next = after.readHeader();
    // Whatever the framer would look at twice is left to it.
    const bool isPlain = header.kind == PacketKind::TimelineMessages && body <= groups.front().position &&
                         groups.back().position <= end && end <= limit && !after.ranOut() &&
                         next.kind != PacketKind::Metadata && isPossible(next);
    const Dialect *dialect = isPlain ? m_framer.settle() : nullptr;
    std::size_t taken = 0;
    if (dialect && dialect->isUsual && dialect->threadIdBytes == stream.threadIdBytes) {
        beginPacket(m_framer.bytesFed());
        const ParseEnd parsed = takeAbridgedBody(stream, groups, body, end, *dialect);
        endPacket(header.bodyBytes + stream.bytesOf(groups));
        taken = header.headerBytes + parsed.soundBytes;
        m_framer.passOver(taken, parsed.reason != ParseEnd::Reason::Done);
        if (parsed.reason == ParseEnd::Reason::Done)
            return end;
    }
    m_framer.feed(stream.restore(start, limit, groups, m_restored).subspan(taken));
    return limit;
}

ParseEnd StreamScanner::takeAbridgedBody(const Abridged &stream, std::span<const Abridged::Group> groups,
                                         std::size_t first, std::size_t end, const Dialect &dialect)
{
    ParseEnd whole;
    const auto parseUpTo = [&](std::size_t position) {
        const ParseEnd parsed = parseMessages(stream.content.subspan(first, position - first), dialect, *this);
        whole.reason = parsed.reason;
        whole.soundBytes += parsed.soundBytes;
        first = position;
    };
    for (const Abridged::Group &group : groups) {
        m_areCutRunsNext = true;
        parseUpTo(group.position);
        m_areCutRunsNext = false;
        if (whole.reason != ParseEnd::Reason::Done)
            return whole;
        prepareForRuns(dialect);
        if (m_words != stream.words)
            add(m_words = stream.words);
        openRuns(group.inference, group.thread).count += group.runs.size();
        m_digest.runs.insert(m_digest.runs.end(), group.runs.begin(), group.runs.end());
        m_lastEvent.emplace(group.thread, group.runs.back().time.end);
        whole.soundBytes += stream.bytesOf({&group, 1});
    }
    if (holdIfBeginning(stream.content.subspan(first, end - first), true))
        whole.soundBytes += end - first;
    else
        parseUpTo(end);
    return whole;
}

Digest StreamScanner::flush()
{
    m_framer.flush();
    releaseBeginnings();
    return takeDigest();
}

Digest StreamScanner::finish()
{
    m_framer.finish();
    releaseBeginnings();
    return takeDigest();
}

Digest StreamScanner::takeDigest()
{
    m_digest.end = m_framer.bytesFed();
    return std::exchange(m_digest, {});
}

void StreamScanner::takePacket(const Packet &packet)
{
    // What came before these is settled at them.
    if (packet.header.kind == PacketKind::Metadata || packet.header.kind == PacketKind::TimelineDirectory)
        releaseBeginnings();

    addRare(Digest::OtherPacket{
        packet.header.kind, packet.dialect.order, packet.offset, {packet.body.begin(), packet.body.end()}});
}

void StreamScanner::takeProblem(std::string_view kind, ByteOffset offset, const std::string &message)
{
    addRare(Digest::Damage{kind, offset, message});
}

ParseEnd StreamScanner::takeMessages(const Packet &packet)
{
    beginPacket(packet.offset);
    const ParseEnd end = parseMessages(packet.body, packet.dialect, *this);
    endPacket(packet.body.size());
    return end;
}

void StreamScanner::beginPacket(ByteOffset offset)
{
    // Less than a round of the second stage, so that no inference is committed without one of its runs.
    constexpr ByteOffset longestHeld = 128 << 10;
    m_offset = offset;
    releaseBeginnings(std::max(m_offset, longestHeld) - longestHeld);
    add(Digest::Position{m_offset});
}

void StreamScanner::endPacket(std::size_t bodyBytes)
{
    // A thread passes its 4 KB buffer to the sending thread when the next message does not fit. That wakes the other,
    // and takes from tens of microseconds to milliseconds.
    constexpr std::size_t room = 4096 - 8;
    const bool isFull = bodyBytes <= room && bodyBytes + ExecutionMessages::linkBytes >= room;
    add(Digest::EndOfMessages{bodyBytes, isFull ? m_lastEvent : std::nullopt});
    m_lastEvent.reset();
}

void StreamScanner::take(const LabelMessage &message, Extent)
{
    m_digest.texts.append(message.text);
    add(Digest::Label{message.guid, message.text.size()});
}

void StreamScanner::take(const EventMessage &message, Extent)
{
    if (!m_isReleasing)
        m_lastEvent = {message.thread, message.time};
    add(message);
}

Digest::Runs &StreamScanner::openRuns(Guid inference, Tid thread)
{
    Digest::Runs *open = std::get_if<Digest::Runs>(&m_digest.entries.back());
    return open && open->inference == inference && open->thread == thread
               ? *open
               : std::get<Digest::Runs>(m_digest.entries.emplace_back(Digest::Runs{inference, thread}));
}

template <typename ThreadId>
[[gnu::flatten]] std::size_t StreamScanner::takeRuns(Bytes rest)
{
    constexpr std::size_t runBytes = ExecutionMessages::bytesWith(sizeof(ThreadId));
    Digest::Runs *open = nullptr;
    std::size_t taken = 0;
    for (ExecutionMessages run; run.read<ThreadId>(rest.subspan(taken), m_words); taken += runBytes) {
        if (!run.hasUsualGuids()) [[unlikely]] {
            addUnusualRun(rest.subspan(taken));
            open = nullptr;
            continue;
        }
        if (!open || open->inference != run.inference || open->thread != run.thread) [[unlikely]]
            open = &openRuns(run.inference, run.thread);
        ++open->count;
        m_digest.runs.push_back({run.execution(), run.endEvent(), run.workload, {run.time.begin, run.time.end}});
    }
    if (taken > 0 && open)
        m_lastEvent.emplace(open->thread, m_digest.runs.back().time.end);
    return taken;
}

void StreamScanner::addUnusualRun(Bytes rest)
{
    const ExecutionMessages run = *runAt(rest, m_words);
    m_lastEvent.emplace(run.thread, run.time.end);
    addRare(run);
}

std::optional<ExecutionMessages> StreamScanner::runAt(Bytes rest, const ExecutionWords &words) const
{
    ExecutionMessages run;
    const bool isRun =
        m_threadIdBytes == 4 ? run.read<std::uint32_t>(rest, words) : run.read<std::uint64_t>(rest, words);
    return isRun ? std::optional(run) : std::nullopt;
}

std::size_t StreamScanner::takeWholeRuns(Bytes rest)
{
    if (rest.size() < ExecutionMessages::bytesWith(m_threadIdBytes))
        return 0;
    return m_threadIdBytes == 4 ? takeRuns<std::uint32_t>(rest) : takeRuns<std::uint64_t>(rest);
}

std::size_t StreamScanner::completeBeginning(Bytes packet)
{
    for (auto beginning = m_beginnings.begin(); beginning != m_beginnings.end(); ++beginning) {
        const std::size_t lacking = ExecutionMessages::bytesWith(m_threadIdBytes) - beginning->size;
        // Its last link starts from its entity.
        if (lacking > packet.size() ||
            std::memcmp(&packet[lacking - 3 * sizeof(Guid)], &beginning->bytes[sizeof(MessageKind)], sizeof(Guid)) != 0)
            continue;
        std::copy_n(packet.begin(), lacking, &beginning->bytes[beginning->size]);
        if (takeWholeRuns(Bytes(beginning->bytes).first(beginning->size + lacking)) > 0) {
            m_beginnings.erase(beginning);
            return lacking;
        }
    }
    return 0;
}

void StreamScanner::prepareForRuns(const Dialect &dialect)
{
    constexpr std::size_t mostBeginnings = 32;
    if (m_threadIdBytes != dialect.threadIdBytes || m_beginnings.size() == mostBeginnings) {
        releaseBeginnings();
        m_threadIdBytes = dialect.threadIdBytes;
    }
}

std::size_t StreamScanner::takeExecutions(Bytes rest, const Dialect &dialect)
{
    if (m_isReleasing)
        return 0;
    prepareForRuns(dialect);
    std::size_t taken = rest[0] == raw(MessageKind::Entity) ? 0 : completeBeginning(rest);
    taken += takeWholeRuns(rest.subspan(taken));
    if (taken == 0 && rest[0] == raw(MessageKind::Entity) &&
        rest.size() >= ExecutionMessages::bytesWith(m_threadIdBytes)) {
        // The words are learnt from a run that has other ones. The second stage checks what they mean.
        const ExecutionWords words = ExecutionMessages::wordsOf(rest, m_threadIdBytes);
        if (runAt(rest, words)) {
            add(m_words = words);
            taken = takeWholeRuns(rest);
        }
    }
    return !m_areCutRunsNext && holdIfBeginning(rest.subspan(taken), taken > 0) ? rest.size() : taken;
}

bool StreamScanner::holdIfBeginning(Bytes rest, bool followsRun)
{
    // After a run, an entity alone is nearly always the next one's.
    const bool isNextEntity = followsRun && rest.size() == ExecutionMessages::entityBytes &&
                              Cursor(rest, std::endian::native).read<MessageKind>() == MessageKind::Entity;
    if (!isNextEntity && !ExecutionMessages::isBeginning(rest, m_threadIdBytes, m_words))
        return false;

    if (const auto event = ExecutionMessages::lastEventOf(rest, m_threadIdBytes))
        m_lastEvent = event;
    Beginning &beginning = m_beginnings.emplace_back();
    beginning.offset = m_offset;
    beginning.size = rest.size();
    std::ranges::copy(rest, beginning.bytes.data());
    return true;
}

void StreamScanner::releaseBeginnings(ByteOffset offset)
{
    static const std::vector<Dialect> dialects = Dialect::released(std::endian::native);
    const auto kept = std::ranges::find_if(m_beginnings, [&](const Beginning &each) { return each.offset >= offset; });
    if (kept == m_beginnings.begin())
        return;
    m_isReleasing = true;
    for (const Beginning &beginning : std::span(m_beginnings.begin(), kept)) {
        add(Digest::Position{beginning.offset});
        parseMessages(Bytes(beginning.bytes).first(beginning.size),
                      *std::ranges::find(dialects, m_threadIdBytes, &Dialect::threadIdBytes), *this);
    }
    m_isReleasing = false;
    m_beginnings.erase(m_beginnings.begin(), kept);
    add(Digest::Position{m_offset});
}

} // namespace layerline::armnn
