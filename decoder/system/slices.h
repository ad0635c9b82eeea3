#pragma once

#include "decoder/system/grouper.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::systrace {

// Names beyond these are drawn, but have no row of statistics.
constexpr std::size_t maxNamesWithStatistics = 50'000;
// Real threads nest a few dozen deep.
constexpr std::size_t maxOpenSlices = 250'000;

// Puts named slices into the trace, with statistics by name, and makes an inference of each NNAPI execution.
class SliceStore
{
public:
    SliceStore(TraceBuilder &builder, Tasks &tasks) : m_builder(builder), m_tasks(tasks), m_grouper(builder, tasks) {}

    // Announces a slice that has begun, and will be added when it ends. Throws LimitExceeded.
    void expect(const Slice &slice);
    void add(const Slice &slice);
    void addUnfinished(std::vector<Slice> slices, Nanoseconds endOfTrace);
    // Passes on what it can. Call it before the first mark at each new time.
    void releaseBefore(Nanoseconds now);
    void finish();

    // For a trace of marks, once it is finished: says how to get operators into it, if it has none.
    void adviseIfWithoutOperators();

    void reportUnmatchedEnd(std::optional<ByteOffset> offset);

private:
    struct Use {
        TrackId track{};
        StringId category{};
        SiteRole role{};
        std::size_t participants = 0;

        bool operator==(const Use &) const = default;
    };
    struct Name {
        std::optional<nnapi::Meaning> meaning;
        std::optional<Use> lastUse;
        SiteId lastSite{};
    };

    const nnapi::Meaning &meaningOf(StringId name)
    {
        return raw(name) < m_names.size() && m_names[raw(name)].meaning ? *m_names[raw(name)].meaning
                                                                        : learnMeaning(name);
    }
    const nnapi::Meaning &learnMeaning(StringId name);
    void releasePlain();
    void release(const ExecutionGrouper::Batch &batch);
    void addInference(const ExecutionGrouper::Group &group);
    SpanId addSpan(const Slice &slice, SiteRole role);
    SiteId siteOf(const Slice &slice, SiteRole role);
    SiteId findSite(const Slice &slice, SiteRole role);
    NetworkId network(TrackId firstUser);
    std::string networkName() const { return (m_hasNnapi ? "NNAPI" : "Spans by name") + m_tasks.machineSuffix(); }

    TraceBuilder &m_builder;
    Tasks &m_tasks;
    ExecutionGrouper m_grouper;
    std::vector<Name> m_names; // By StringId.
    absl::flat_hash_map<std::tuple<StringId, StringId, SiteRole>, SiteId> m_sites;
    absl::flat_hash_map<std::pair<StringId, StringId>, LayerId> m_layers;
    std::array<std::optional<StringId>, nnapi::layerCount> m_layerTitles;
    std::optional<NetworkId> m_network;
    std::vector<SpanAttribute> m_attributes;

    std::vector<Slice> m_plain;
    absl::flat_hash_set<ProcessId> m_drivers;
    absl::flat_hash_map<TrackId, TrackId> m_executionTracks;
    std::size_t m_openCount = 0;
    bool m_hasNnapi = false;
    bool m_hasLiteRt = false;
};

} // namespace layerline::systrace
