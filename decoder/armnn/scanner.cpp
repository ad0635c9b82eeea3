#include "decoder/armnn/scanner.h"

namespace layerline::armnn {

Digest StreamScanner::feed(Bytes bytes)
{
    constexpr std::size_t usualBytesPerEntry = 320;
    m_digest.entries.reserve(bytes.size() / usualBytesPerEntry);
    m_digest.runs.reserve(bytes.size() / ExecutionMessages::bytesWith(4));
    m_framer.feed(bytes);
    return takeDigest();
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
    // Less than a round of the second stage, so that no inference is committed without one of its runs.
    constexpr ByteOffset longestHeld = 128 << 10;
    m_offset = packet.offset;
    releaseBeginnings(std::max(m_offset, longestHeld) - longestHeld);
    add(Digest::Position{m_offset});
    const ParseEnd end = parseMessages(packet.body, packet.dialect, *this);

    // A thread passes its 4 KB buffer to the sending thread when the next message does not fit. That wakes the other,
    // and takes from tens of microseconds to milliseconds.
    constexpr std::size_t room = 4096 - 8;
    const std::size_t size = packet.body.size();
    add(Digest::EndOfMessages{size, size <= room && size + ExecutionMessages::linkBytes >= room ? m_lastEvent
                                                                                                : std::nullopt});
    m_lastEvent.reset();
    return end;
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

template <typename ThreadId>
[[gnu::flatten]] std::size_t StreamScanner::takeRuns(Bytes rest)
{
    constexpr std::size_t runBytes = ExecutionMessages::bytesWith(sizeof(ThreadId));
    Digest::Runs *open = std::get_if<Digest::Runs>(&m_digest.entries.back());
    std::size_t taken = 0;
    for (ExecutionMessages run; run.read<ThreadId>(rest.subspan(taken), m_words); taken += runBytes) {
        if (!run.hasUsualGuids()) [[unlikely]] {
            addUnusualRun(rest.subspan(taken));
            open = nullptr;
            continue;
        }
        if (!open || open->inference != run.inference || open->thread != run.thread) [[unlikely]]
            open = &std::get<Digest::Runs>(m_digest.entries.emplace_back(Digest::Runs{run.inference, run.thread}));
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

std::size_t StreamScanner::takeExecutions(Bytes rest, const Dialect &dialect)
{
    constexpr std::size_t mostBeginnings = 32;
    if (m_isReleasing)
        return 0;
    if (m_threadIdBytes != dialect.threadIdBytes || m_beginnings.size() == mostBeginnings) {
        releaseBeginnings();
        m_threadIdBytes = dialect.threadIdBytes;
    }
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
    rest = rest.subspan(taken);
    // After a run, an entity alone is nearly always the next one's.
    const bool isNextEntity = taken > 0 && rest.size() == ExecutionMessages::entityBytes &&
                              Cursor(rest, std::endian::native).read<MessageKind>() == MessageKind::Entity;
    if (!isNextEntity && !ExecutionMessages::isBeginning(rest, m_threadIdBytes, m_words))
        return taken;

    if (const auto event = ExecutionMessages::lastEventOf(rest, m_threadIdBytes))
        m_lastEvent = event;
    Beginning &beginning = m_beginnings.emplace_back();
    beginning.offset = m_offset;
    beginning.size = rest.size();
    std::ranges::copy(rest, beginning.bytes.data());
    return taken + rest.size();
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
