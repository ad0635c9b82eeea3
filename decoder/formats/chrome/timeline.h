#pragma once

#include "decoder/formats/chrome/flows.h"
#include "decoder/formats/chrome/pairing.h"
#include "decoder/formats/chrome/threads.h"
#include <absl/container/flat_hash_map.h>

namespace layerline::chrome {

// Slices of further names are drawn, but have no statistics.
constexpr std::size_t maxCountedNames = 100'000;

// Trace events in general: slices, instants, counters and names.
class Timeline
{
public:
    Timeline(TraceBuilder &builder, Threads &threads) : m_builder(builder), m_threads(threads), m_pairing(builder) {}

    // The event has a time unless it is metadata. A complete slice's end is within maxTime and not before its start.
    void add(const Event &event);
    void finish();
    bool isEmpty() const { return m_builder.spanCount() == 0 && m_counters.empty(); }

private:
    using Texts = std::pair<std::string_view, std::string_view>;

    // A slice that may turn out to mark only the time for which the profiler was on.
    struct HeldSlice {
        TimeRange time;
        TrackId track{};
        StringId name{};
        StringId category{};
        StringId pid{};
        HeldAttributes attributes;
    };

    void addSlice(const Event &event);
    bool holdsAsWrapper(const Event &event, TrackId track, TimeRange time);
    void releaseHeld(SiteRole role);
    void addInstant(const Event &event, TrackId track);
    void addMark(const Event &event, StackId stack, std::optional<TrackId> beginsOn);
    void addSamples(const Event &event);
    StackId asyncStack(const Event &event);
    SiteId siteOf(const Event &event, SiteRole role);
    std::optional<LayerId> layerOf(const Event &event);
    std::span<const SpanAttribute> attributesOf(const Event &event);

    TraceBuilder &m_builder;
    Threads &m_threads;
    SlicePairing m_pairing;
    std::optional<NetworkId> m_network;
    absl::flat_hash_map<Texts, SiteId> m_sliceSites; // By name and category.
    absl::flat_hash_map<Texts, SiteId> m_instantSites;
    absl::flat_hash_map<StringId, LayerId> m_layers;
    absl::flat_hash_map<std::string, StackId> m_asyncStacks;
    absl::flat_hash_map<std::pair<ProcessId, std::string>, CounterId> m_counters;
    std::vector<SpanAttribute> m_attributes;
    std::optional<HeldSlice> m_held;
    std::vector<bool> m_hasSlices; // By track.
    Flows m_flows;
    std::uint64_t m_otherCount = 0;
};

} // namespace layerline::chrome
