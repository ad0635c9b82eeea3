#include "app/relay/backlog.h"

#include <utility>

namespace layerline::relay {
namespace {

using armnn::PacketKind;

// What the containers and the allocator spend on each, roughly.
constexpr std::uint64_t packetOverheadBytes = 224;
constexpr std::uint64_t unitOverheadBytes = 112;
constexpr std::uint64_t processOverheadBytes = 4096;

constexpr std::size_t usualFrameBytes = std::size_t{128} << 10;

// The packet with its holes closed up, and its header saying so.
void appendWithout(Buffer &out, Bytes packet, std::size_t headerBytes, std::span<const Part> holes)
{
    const std::size_t start = out.size();
    const Bytes body = packet.subspan(headerBytes);
    append(out, packet.first(headerBytes));
    auto length = Cursor(packet).at(sizeof(std::uint32_t)).read<std::uint32_t>();
    std::size_t next = 0;
    for (const Part &hole : holes) {
        append(out, body.subspan(next, hole.begin - next));
        length -= hole.end - hole.begin;
        next = hole.end;
    }
    append(out, body.subspan(next));
    std::memcpy(&out[start + sizeof(std::uint32_t)], &length, sizeof(length));
}

bool hasPartOf(const Progress &viewer, ProcessKey process, const DropUnit &unit)
{
    const auto position = viewer.positions.find(process);
    if (position == viewer.positions.end())
        return false;
    const auto wasSent = [&](const Part &part) { return part.packet < position->second.bytes; };
    return std::ranges::any_of(unit.parts, wasSent) && !std::ranges::all_of(unit.parts, wasSent);
}

} // namespace

std::uint64_t Backlog::Process::declarationBytes() const
{
    return processOverheadBytes + storedBytes - droppableBytes + (finder ? finder->memoryBytes() : 0);
}

ProcessKey Backlog::addProcess(StreamKind kind)
{
    const ProcessKey key{m_processCount++};
    m_processes[key].kind = kind;
    return key;
}

std::optional<std::int64_t> Backlog::latestEventTime(ProcessKey key) const
{
    const Process *process = findIn(m_processes, key);
    return process && process->finder ? process->finder->latestEventTime() : std::nullopt;
}

Backlog::Packet &Backlog::store(Process &process, Bytes bytes, std::size_t headerBytes)
{
    Packet packet{.bytes = Buffer(bytes.begin(), bytes.end()),
                  .headerBytes = static_cast<std::uint32_t>(headerBytes),
                  .inferencesSoFar = process.end.inferences};
    const auto stored = process.packets.emplace_hint(process.packets.end(), process.end.bytes, std::move(packet));
    process.end.bytes += bytes.size();
    process.storedBytes += bytes.size() + packetOverheadBytes;
    return stored->second;
}

void Backlog::addPacket(ProcessKey key, const armnn::PacketHeader &header, Bytes packet)
{
    Process &process = m_processes.at(key);
    const std::uint64_t offset = process.end.bytes;
    const Bytes body = packet.subspan(header.headerBytes);
    const bool isDeclaration =
        offset == 0 || header.kind == PacketKind::CounterDirectory || header.kind == PacketKind::TimelineDirectory;
    if (!process.finder || body.empty() || (!isDeclaration && header.kind != PacketKind::TimelineMessages)) {
        addUnframed(key, packet);
        return;
    }
    Packet &stored = store(process, packet, header.headerBytes);
    if (header.kind == PacketKind::TimelineDirectory)
        process.finder->takeDirectory(body);
    if (header.kind != PacketKind::TimelineMessages)
        return;
    process.finder->takeMessages(offset, body);
    for (DropUnit &unit : process.finder->takeUnits()) {
        stored.inferencesKept += unit.endPacket.has_value();
        allowDropping(key, std::move(unit));
    }
    stored.inferencesSoFar = process.end.inferences += stored.inferencesKept;
}

void Backlog::addUnframed(ProcessKey key, Bytes bytes)
{
    if (bytes.empty())
        return;
    Process &process = m_processes.at(key);
    const Part whole{process.end.bytes, 0, static_cast<std::uint32_t>(bytes.size())};
    store(process, bytes, 0);
    allowDropping(key, {{whole}});
}

void Backlog::allowDropping(ProcessKey key, DropUnit unit)
{
    std::uint64_t cost = unitOverheadBytes;
    for (const Part &part : unit.parts)
        cost += part.end - part.begin + (part.begin == 0 ? packetOverheadBytes : 0);
    Process &process = m_processes.at(key);
    process.storedBytes += unitOverheadBytes;
    process.droppableBytes += cost;
    m_droppableBytes += cost;
    m_droppable.push_back({key, std::move(unit), cost});
}

void Backlog::stopFindingInferences(ProcessKey key)
{
    std::optional<InferenceFinder> &finder = m_processes.at(key).finder;
    if (!finder)
        return;
    finder->finish();
    for (DropUnit &unit : finder->takeUnits())
        allowDropping(key, std::move(unit));
    finder.reset();
}

void Backlog::endProcess(ProcessKey key)
{
    stopFindingInferences(key);
    m_processes.at(key).hasEnded = true;
}

void Backlog::release(ProcessKey key)
{
    if (const auto found = m_processes.find(key); found != m_processes.end() && found->second.hasEnded)
        found->second.isReleased = true;
}

// One frame: whatever is missing next, and then packets up to the next gap.
void Backlog::writeData(ProcessKey key, const Process &process, Position &position, Buffer &out)
{
    const std::size_t start = out.size();
    DataHeader header{.process = key, .kind = process.kind};
    putNumbers(out, FrameType::Data, header);
    const std::size_t dataStart = out.size();
    auto next = process.packets.lower_bound(position.bytes);
    if (next == process.packets.end()) {
        header.dropped = {process.end.bytes - position.bytes, process.end.inferences - position.inferences};
        position = process.end;
    }
    for (; next != process.packets.end() && out.size() - dataStart < usualFrameBytes; ++next) {
        const auto &[offset, packet] = *next;
        const Position dropped{offset - position.bytes + packet.droppedBytes,
                               packet.inferencesSoFar - packet.inferencesKept - position.inferences};
        if (out.size() == dataStart)
            header.dropped = dropped;
        else if (dropped.bytes > 0)
            break;
        if (packet.holes.empty())
            append(out, packet.bytes);
        else
            appendWithout(out, packet.bytes, packet.headerBytes, packet.holes);
        position = {offset + packet.bytes.size(), packet.inferencesSoFar};
    }
    header.end = position;
    const auto bodyBytes = static_cast<std::uint32_t>(sizeof(header) + out.size() - dataStart);
    std::memcpy(&out[start + sizeof(FrameType)], &bodyBytes, sizeof(bodyBytes));
    std::memcpy(&out[dataStart - sizeof(header)], &header, sizeof(header));
}

void Backlog::write(Progress &progress, Buffer &out) const
{
    std::erase_if(progress.positions, [&](const auto &entry) {
        if (m_processes.contains(entry.first))
            return false;
        if (progress.ended.erase(entry.first) == 0)
            putNumbers(out, FrameType::Ended, entry.first, std::uint32_t{false});
        return true;
    });
    if (std::exchange(progress.forgotten, m_forgotten) != m_forgotten)
        putNumbers(out, FrameType::Forgotten, m_forgotten);
    for (const auto &[key, process] : m_processes) {
        if (process.isReleased && !progress.positions.contains(key))
            continue;
        Position &position = progress.positions[key];
        if (out.size() >= maxFrameBytes)
            continue;
        for (const std::size_t enough = out.size() + usualFrameBytes;
             position.bytes < process.end.bytes && out.size() < enough;)
            writeData(key, process, position, out);
        if (process.hasEnded && position.bytes >= process.end.bytes && progress.ended.insert(key).second)
            putNumbers(out, FrameType::Ended, key, std::uint32_t{true});
    }
}

Positions Backlog::ends() const
{
    Positions ends;
    for (const auto &[key, process] : m_processes)
        ends[key] = process.end;
    return ends;
}

bool Backlog::hasReached(const Progress &progress, const Positions &goal) const
{
    return std::ranges::all_of(goal, [&](const auto &entry) {
        const auto process = m_processes.find(entry.first);
        const auto position = progress.positions.find(entry.first);
        if (process == m_processes.end())
            return true;
        return position == progress.positions.end() ? process->second.isReleased
                                                    : position->second.bytes >= entry.second.bytes;
    });
}

void Backlog::drop(const Droppable &droppable)
{
    Process &process = m_processes.at(droppable.process);
    process.storedBytes -= unitOverheadBytes;
    process.droppableBytes -= droppable.cost;
    m_droppableBytes -= droppable.cost;
    const std::optional<std::uint64_t> &endPacket = droppable.unit.endPacket;
    if (const auto last = endPacket ? process.packets.find(*endPacket) : process.packets.end();
        last != process.packets.end())
        --last->second.inferencesKept;
    for (const Part &part : droppable.unit.parts) {
        const auto found = process.packets.find(part.packet);
        Packet &packet = found->second;
        packet.droppedBytes += part.end - part.begin;
        if (packet.headerBytes + packet.droppedBytes < packet.bytes.size()) {
            packet.holes.insert(std::ranges::upper_bound(packet.holes, part.begin, {}, &Part::begin), part);
            continue;
        }
        process.storedBytes -= packet.bytes.size() + packetOverheadBytes;
        process.packets.erase(found);
    }
}

Backlog::Processes::iterator Backlog::erase(Processes::iterator process)
{
    m_droppableBytes -= process->second.droppableBytes;
    std::erase_if(m_droppable, [&](const Droppable &droppable) { return droppable.process == process->first; });
    return m_processes.erase(process);
}

void Backlog::trim(std::span<const Progress *const> viewers)
{
    for (auto process = m_processes.begin(); process != m_processes.end();) {
        const auto isWaiting = [&](const Progress *viewer) {
            return viewer->positions.contains(process->first) && !viewer->ended.contains(process->first);
        };
        const bool isDone = process->second.isReleased && std::ranges::none_of(viewers, isWaiting);
        process = isDone ? erase(process) : std::next(process);
    }
    for (auto next = m_droppable.begin(); next != m_droppable.end() && m_droppableBytes > m_limits.inferenceBytes;) {
        const auto isReading = [&](const Progress *viewer) { return hasPartOf(*viewer, next->process, next->unit); };
        if (std::ranges::any_of(viewers, isReading)) {
            ++next;
        } else {
            drop(*next);
            next = m_droppable.erase(next);
        }
    }
    limitDeclarations();
}

// The relay must not take the device's memory, whatever is sent to it. Ended processes go first; after that, the
// running process with the most declarations keeps those it has and gets no more.
void Backlog::limitDeclarations()
{
    std::uint64_t total = memoryBytes() - m_droppableBytes;
    for (auto process = m_processes.begin(); process != m_processes.end() && total > m_limits.declarationBytes;) {
        if (!process->second.hasEnded) {
            ++process;
            continue;
        }
        total -= process->second.declarationBytes();
        m_forgotten += !process->second.isReleased && process->second.kind == StreamKind::Application;
        process = erase(process);
    }
    if (total <= m_limits.declarationBytes)
        return;
    const auto largest =
        std::ranges::max_element(m_processes, {}, [](const auto &entry) { return entry.second.declarationBytes(); });
    // Once it is stopped the others may go on, unless together they pass the limit again.
    if (largest->second.finder) {
        stopFindingInferences(largest->first);
    } else if (total > 2 * m_limits.declarationBytes) {
        for (const auto &[key, process] : m_processes)
            stopFindingInferences(key);
    }
}

std::uint64_t Backlog::memoryBytes() const
{
    std::uint64_t total = m_droppableBytes;
    for (const auto &[key, process] : m_processes)
        total += process.declarationBytes();
    return total;
}

} // namespace layerline::relay
