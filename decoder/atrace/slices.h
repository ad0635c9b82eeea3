#pragma once

#include "decoder/atrace/tasks.h"
#include "model/nnapi/executions.h"
#include "model/nnapi/mark_order.h"

#include <absl/container/flat_hash_set.h>

namespace layerline::atrace {

// Names beyond these are drawn, but have no row of statistics.
constexpr std::size_t maxNamesWithStatistics = 50'000;

struct Slice {
    TimeRange time;
    StringId name{};
    StringId category{};
    TrackId track{};
    SpanState state = SpanState::Complete;
    nnapi::MarkOrder order;
    std::uint64_t serial = 0;                  // Grows from one begin to the next.
    std::span<const SpanAttribute> attributes; // They must last until the store has finished.
};

// Puts named slices into the trace, with statistics by name, and makes an inference of each NNAPI execution. An
// inference's members must follow it in the trace, so whatever could be one is held back while an execution is open.
class SliceStore
{
public:
    SliceStore(TraceBuilder &builder, Tasks &tasks) : m_builder(builder), m_tasks(tasks) {}

    // Announces a slice on a thread's own track, which will be added when it ends.
    void expect(const Slice &slice);
    void add(const Slice &slice);
    void addUnfinished(std::vector<Slice> slices, Nanoseconds endOfTrace);
    // Passes on what it can. Call it only between marks of different times.
    void settle();
    void finish();

    void reportUnmatchedEnd(std::optional<ByteOffset> offset);

private:
    struct Name {
        nnapi::Meaning meaning;
        bool isAsynchronousExecution = false;

        bool bearsOnExecutions() const { return meaning.layer || meaning.isNnapi || isAsynchronousExecution; }
    };
    // An inference to be. Positions are in m_held.
    struct Window {
        TimeRange time;
        TrackId track{};
        std::uint64_t serial = 0;
        std::optional<std::size_t> own; // Empty if no slice covers it exactly.
        std::vector<std::size_t> members;
    };

    const Name &nameOf(StringId id);
    bool isOnThread(const Slice &slice) const { return m_tasks.info(slice.track).purpose.empty(); }
    bool isCall(const Slice &slice) const { return isOnThread(slice) && slice.state != SpanState::Instant; }
    void releasePlain();
    void releaseHeld(bool useApplicationMarks);
    std::vector<Window> runtimeWindows();
    std::vector<Window> applicationWindows(std::span<const std::size_t> inOrder);
    std::vector<std::size_t> distribute(std::span<const std::size_t> inOrder, std::vector<Window> &windows);
    void addInference(const Window &window);
    SpanId addSpan(const Slice &slice, SiteRole role);
    SiteId siteOf(const Slice &slice, SiteRole role);
    NetworkId network(TrackId firstUser);

    TraceBuilder &m_builder;
    Tasks &m_tasks;
    std::vector<std::optional<Name>> m_names; // By StringId.
    absl::flat_hash_map<std::tuple<StringId, StringId, SiteRole>, SiteId> m_sites;
    absl::flat_hash_map<std::pair<StringId, StringId>, LayerId> m_layers;
    std::array<std::optional<StringId>, nnapi::layerCount> m_layerTitles;
    std::optional<NetworkId> m_network;
    std::vector<SpanAttribute> m_attributes;

    std::vector<Slice> m_plain;
    std::vector<Slice> m_held;
    nnapi::ExecutionFinder m_finder;
    std::vector<nnapi::Execution> m_executions;
    absl::flat_hash_set<ProcessId> m_drivers;
    absl::flat_hash_set<TrackId> m_nnapiThreads;
    absl::flat_hash_map<TrackId, TrackId> m_executionTracks;
    std::ptrdiff_t m_openCalls = 0;
    bool m_hasNnapi = false;
    bool m_hasRuntimeExecution = false;
    bool m_hasApplicationExecution = false;
};

} // namespace layerline::atrace
