#pragma once

#include "decoder/system/slice.h"
#include "decoder/system/tasks.h"
#include "model/nnapi/executions.h"

#include <absl/container/flat_hash_set.h>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

namespace layerline::systrace {

// Slices are passed on in batches, so that each is sorted before the trace sees it.
constexpr std::size_t batchSlices = 4096;
// How many of NNAPI's slices wait for an execution to end, or for a sign that the runtime marks its executions.
constexpr std::size_t maxHeldSlices = 50'000;

// Gathers the slices of each NNAPI execution, across threads and processes. An inference's members must follow it in
// the trace, so whatever could be one is held back until the executions around it have ended.
class ExecutionGrouper
{
public:
    struct Group {
        TimeRange time;
        TrackId track{};
        std::uint64_t serial = 0;
        std::optional<Slice> own; // Empty if no slice covers it exactly.
        std::vector<Slice> members;
    };
    // Each in order of their begins.
    struct Batch {
        std::vector<Group> groups;
        std::vector<Slice> others;
    };

    ExecutionGrouper(TraceBuilder &builder, const Tasks &tasks) : m_builder(builder), m_tasks(tasks) {}

    // Announces a slice that has begun.
    void expect(const Slice &slice, const nnapi::Meaning &meaning);
    // False if it has no bearing on executions, and stays with the caller.
    bool add(const Slice &slice, const nnapi::Meaning &meaning);
    bool isNnapiThread(TrackId track) const
    {
        return raw(track) < m_isNnapiThread.size() && m_isNnapiThread[raw(track)];
    }
    std::size_t nnapiThreadCount() const { return m_nnapiThreadCount; }

    bool hasBatch() const { return m_held.size() + m_groups.size() >= m_batchSize; }
    // Every slice that ended before `now` must have been added.
    Batch takeBatch(Nanoseconds now);
    Batch finish();

private:
    struct Held {
        Slice slice;
        bool isNnapi = false;
        bool isApplicationExecution = false;
        bool isWholeExecution = false;
    };
    using Begins = absl::btree_multiset<Nanoseconds>;

    bool isCall(const Slice &slice) const;
    Begins *beginsOf(const Slice &slice, const nnapi::Meaning &meaning);
    bool addCall(const Slice &slice, nnapi::Call call);
    void addGroup(Group group);
    void reportUnfinished();
    void groupByApplicationMarks(std::vector<Held> &slices);
    Group *groupOf(const Held &held, std::span<Group *const> candidates) const;
    Batch takeBefore(Nanoseconds cut);

    TraceBuilder &m_builder;
    const Tasks &m_tasks;
    std::vector<Held> m_held;
    std::vector<Group> m_groups;
    std::size_t m_batchSize = batchSlices;
    Nanoseconds m_takenUntil = -maxTime;

    nnapi::ExecutionFinder m_finder;
    std::map<std::size_t, Slice> m_starts; // Not yet waited for, by their positions in the finder.
    std::size_t m_callCount = 0;
    Begins m_runtimeBegins; // Of the executions that have yet to end.
    Begins m_applicationBegins;
    absl::flat_hash_map<TrackId, Nanoseconds> m_applicationEnds;
    std::vector<bool> m_isNnapiThread; // By track.
    std::size_t m_nnapiThreadCount = 0;
    Nanoseconds m_slowest = 0;
    Nanoseconds m_longestUnfinishedCall = 0;
    Nanoseconds m_longestUnfinishedMark = 0; // Of the application.
    bool m_hasRuntimeExecution = false;
    bool m_hasApplicationExecution = false;
};

} // namespace layerline::systrace
