#include "decoder/formats/perfetto/tracks.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline::perfetto {
namespace {

enum CounterType : std::int32_t { ThreadTime = 1, Instructions = 2 };
enum CounterUnit : std::int32_t { UnitNanoseconds = 1, UnitBytes = 3 };

// A name is repeated in the title of every track beneath it.
constexpr std::size_t longestName = 1000;

std::string unitsOf(const pb::CounterDescriptor &counter)
{
    if (counter.unit() == UnitNanoseconds || counter.type() == ThreadTime)
        return "ns";
    return counter.unit() == UnitBytes ? "bytes" : counter.unit_name();
}

} // namespace

std::string Tracks::boundedName(const std::string &name)
{
    std::string kept = shortened(name, longestName);
    if (kept != name)
        reportLimit("A track's name of over 1,000 characters was shortened.");
    return kept;
}

[[gnu::noinline]] TrackRef Tracks::add(Entry entry)
{
    m_entries.push_back(std::move(entry));
    return toId<TrackRef>(m_entries.size() - 1);
}

TrackRef Tracks::byUuid(std::uint64_t uuid)
{
    if (!m_lastByUuid || m_lastByUuid->first != uuid)
        m_lastByUuid.emplace(uuid, findOrAdd(m_byUuid, uuid, [&] { return add({}); }));
    return m_lastByUuid->second;
}

TrackRef Tracks::ofThread(ThreadKey thread)
{
    return findOrAdd(m_byThread, {thread.pid, thread.tid}, [&] { return add({.thread = thread}); });
}

TrackRef Tracks::describe(const pb::ThreadDescriptor &thread)
{
    const TrackRef track = ofThread({Pid{thread.pid()}, static_cast<Tid>(thread.tid())});
    if (!thread.thread_name().empty())
        m_entries[raw(track)].name = boundedName(thread.thread_name());
    return track;
}

void Tracks::describe(const pb::TrackDescriptor &descriptor)
{
    const auto parent = descriptor.parent_uuid() != 0 ? std::optional(byUuid(descriptor.parent_uuid())) : std::nullopt;
    const auto thread = descriptor.has_thread() ? threadOf(describe(descriptor.thread())) : std::nullopt;
    Entry &entry = m_entries[raw(byUuid(descriptor.uuid()))];
    if (parent)
        entry.parent = parent;
    if (thread)
        entry.thread = thread;
    for (const std::string *name : {&descriptor.atrace_name(), &descriptor.static_name(), &descriptor.name()}) {
        if (!name->empty())
            entry.name = boundedName(*name);
    }
    if (descriptor.has_process()) {
        const pb::ProcessDescriptor &process = descriptor.process();
        entry.process = Pid{process.pid()};
        m_tasks.nameProcess(*entry.process, process.has_process_name() || process.cmdline_size() == 0
                                                ? process.process_name()
                                                : process.cmdline(0));
    }
    if (descriptor.has_counter()) {
        const pb::CounterDescriptor &counter = descriptor.counter();
        entry.counterKind = {static_cast<double>(std::max<std::int64_t>(counter.unit_multiplier(), 1)),
                             counter.is_incremental(), unitsOf(counter)};
        if (entry.name.empty() && (counter.type() == ThreadTime || counter.type() == Instructions))
            entry.name = counter.type() == ThreadTime ? "CPU time" : "Instructions";
    }
}

TrackInfo Tracks::locate(TrackRef track)
{
    // Deeper than any tree that a person reads, and the way out of a cycle.
    constexpr int maxDepth = 64;
    constexpr std::size_t enoughPathBytes = 200;
    TrackInfo info;
    const Entry *entry = &m_entries[raw(track)];
    for (int depth = 0; !entry->thread && !entry->process; ++depth) {
        if (depth == maxDepth || (!entry->name.empty() && info.purpose.size() >= enoughPathBytes))
            reportLimit("A track lies too deep among others for its whole path to be its name.");
        else if (!entry->name.empty())
            info.purpose = info.purpose.empty() ? entry->name : fmt::format("{} / {}", entry->name, info.purpose);
        if (!entry->parent || entry->parent == track || depth == maxDepth)
            break;
        entry = &m_entries[raw(*entry->parent)];
    }
    const std::optional<ThreadKey> thread = entry->thread;
    info.process = m_tasks.process(thread ? thread->pid : entry->process);
    if (thread) {
        const std::string fallback = entry->name;
        const std::string &name = m_entries[raw(ofThread(*thread))].name;
        info.thread = thread->tid;
        info.threadName = name.empty() ? fallback : name;
    }
    return info;
}

ProcessId Tracks::processOf(TrackRef track)
{
    if (!m_entries[raw(track)].owner) {
        const ProcessId process = locate(track).process;
        m_entries[raw(track)].owner = process;
    }
    return *m_entries[raw(track)].owner;
}

TrackRef Tracks::stackOf(TrackRef track)
{
    if (!m_entries[raw(track)].stack) {
        const std::optional<ThreadKey> thread = threadOf(track);
        const TrackRef stack = thread ? ofThread(*thread) : track;
        m_entries[raw(track)].stack = stack;
    }
    return *m_entries[raw(track)].stack;
}

TrackId Tracks::resolve(TrackRef track)
{
    if (const std::optional<TrackId> known = m_entries[raw(track)].resolved)
        return *known;
    TrackInfo info = locate(track);
    Entry &entry = m_entries[raw(track)];
    if (entry.thread) {
        entry.resolved = m_tasks.threadTrack(entry.thread->pid, entry.thread->tid);
        if (!info.threadName.empty())
            m_tasks.nameTrack(*entry.resolved, info.threadName);
    } else if (m_entries.size() < maxTracks / 2) {
        if (info.purpose.empty())
            info.purpose = entry.process ? "Process track" : "Track";
        entry.resolved = m_tasks.addTrack(std::move(info));
    } else {
        // Some programs make a track for each asynchronous span.
        reportLimit("The trace has over 50,000 tracks. Those of one name and process share a track.");
        entry.resolved = m_tasks.sharedTrack(info.process, info.purpose);
    }
    return *entry.resolved;
}

CounterId Tracks::resolveCounter(TrackRef track)
{
    if (const std::optional<CounterId> known = m_entries[raw(track)].counter)
        return *known;
    const TrackInfo info = locate(track);
    Entry &entry = m_entries[raw(track)];
    std::string name = info.purpose.empty() ? "Counter" : info.purpose;
    if (info.thread)
        name += fmt::format(" ({} {})", info.threadName.empty() ? "Thread" : info.threadName, raw(*info.thread));
    entry.counter = m_builder.addCounter({.process = info.process, .name = name, .units = entry.counterKind.units});
    return *entry.counter;
}

} // namespace layerline::perfetto
