#pragma once

#include "decoder/formats/chrome/held_attributes.h"
#include "decoder/formats/chrome/threads.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace layerline::chrome {

// The complete slices of an ONNX Runtime profile. A run comes before its operators or after them, by release, and runs
// on several threads interleave: so slices are held, and given to their runs by time.
class OnnxRuntimeProfile
{
public:
    // Whether a trace whose first slice is this one comes from ONNX Runtime.
    static bool startsWith(const Event &event);

    OnnxRuntimeProfile(TraceBuilder &builder, Threads &threads, const Event &first);

    // The event has a time and a duration.
    void add(const Event &event);
    void finish();

private:
    struct Node {
        Layer layer;
        std::string inputShapes; // As its first execution gave them.
        std::string outputShapes;
        bool isAnonymous = false;  // It stands for all nodes of its type, which only their order tells apart.
        std::vector<SiteId> sites; // One; of an anonymous node, one for each time that it occurs in a run.
        std::vector<LayerId> layers;
        std::uint64_t lastRun = 0;
        std::size_t occurrences = 0; // In that run.
    };
    struct Slice {
        TimeRange time;
        TrackId track{};
        std::optional<std::uint32_t> node;
        SiteId site{}; // Of a slice that is no node's.
        bool isFence = false;
        HeldAttributes attributes;
    };

    void readNode(const Event &event, Slice &slice);
    void noteOtherShapes(Node &node, std::string_view inputs, std::string_view outputs);
    SiteId detailSite(const Event &event);
    SiteId executionSite(Node &node);
    // Adds the runs that ended before `horizon`, with their slices.
    void settle(Nanoseconds horizon);
    SpanId addSpan(const Slice &slice);

    TraceBuilder &m_builder;
    Threads &m_threads;
    NetworkId m_network;
    SiteId m_runSite;
    std::vector<Node> m_nodes;
    absl::flat_hash_map<std::string, std::uint32_t> m_nodesByKey;
    absl::flat_hash_map<std::pair<StringId, StringId>, SiteId> m_detailSites;
    absl::flat_hash_set<TrackId> m_runTracks;
    std::vector<Slice> m_runs;
    std::vector<Slice> m_slices;
    std::size_t m_settleAt;
    std::uint64_t m_runNumber = 1;
    std::string m_key;
    std::vector<SpanAttribute> m_attributes;
};

} // namespace layerline::chrome
