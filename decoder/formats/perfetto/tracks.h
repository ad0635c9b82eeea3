#pragma once

#include "decoder/formats/perfetto/schema.h"
#include "decoder/system/tasks.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::perfetto {

// A position in the table of tracks that the file mentions.
enum class TrackRef : std::uint32_t {};

struct ThreadKey {
    Pid pid{};
    Tid tid{};
};

// Perfetto's tree of tracks. A Trace has no such tree, so a track goes under the nearest thread or process above it
// and is named by the path from there. Descriptors may come late, so that is worked out only at the end.
class Tracks
{
public:
    struct CounterKind {
        double multiplier = 1;
        bool isIncremental = false;
        std::string units;
    };

    Tracks(TraceBuilder &builder, systrace::Tasks &tasks) : m_builder(builder), m_tasks(tasks) {}
    // Starts with the descriptors that `described` has read, which must have resolved none.
    Tracks(TraceBuilder &builder, systrace::Tasks &tasks, const Tracks &described)
        : m_builder(builder), m_tasks(tasks), m_entries(described.m_entries), m_byThread(described.m_byThread)
    {
    }

    void describe(const pb::TrackDescriptor &descriptor);
    TrackRef describe(const pb::ThreadDescriptor &thread);
    TrackRef byUuid(std::uint64_t uuid);
    TrackRef ofThread(ThreadKey thread);
    std::optional<ThreadKey> threadOf(TrackRef track) const { return m_entries[raw(track)].thread; }
    const CounterKind &counterKind(TrackRef track) const { return m_entries[raw(track)].counterKind; }

    ProcessId processOf(TrackRef track);
    // The track whose slices this one's nest with: a thread has one stack, however many tracks name it.
    TrackRef stackOf(TrackRef track);
    TrackId resolve(TrackRef track);
    CounterId resolveCounter(TrackRef track);

private:
    struct Entry {
        std::string name;
        std::optional<TrackRef> parent;
        std::optional<Pid> process;
        std::optional<ThreadKey> thread;
        CounterKind counterKind;
        std::optional<ProcessId> owner;
        std::optional<TrackRef> stack;
        std::optional<TrackId> resolved;
        std::optional<CounterId> counter;
    };

    TrackRef add(Entry entry);
    TrackInfo locate(TrackRef track);
    std::string boundedName(const std::string &name);
    void reportLimit(std::string_view message) { m_builder.problems().report(problem::limit, std::nullopt, message); }

    TraceBuilder &m_builder;
    systrace::Tasks &m_tasks;
    std::vector<Entry> m_entries;
    absl::flat_hash_map<std::uint64_t, TrackRef> m_byUuid;
    std::optional<std::pair<std::uint64_t, TrackRef>> m_lastByUuid;
    absl::flat_hash_map<std::pair<Pid, Tid>, TrackRef> m_byThread;
};

} // namespace layerline::perfetto
