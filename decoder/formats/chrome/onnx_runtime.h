#pragma once

#include "decoder/formats/chrome/onnx_spans.h"
#include "decoder/formats/chrome/threads.h"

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
    OnnxRuntimeProfile(const OnnxRuntimeProfile &) = delete;

    // The event has a time and a duration.
    void add(const Event &event);
    void finish(bool isCutShort);

private:
    void readNode(const Event &event, OnnxSlice &slice);
    // Adds the runs that ended before `horizon`, with their slices.
    void settle(Nanoseconds horizon);
    void addRun(const OnnxSlice &run, std::vector<const OnnxSlice *> &members);
    bool lacksNodes(const OnnxSlice &run, std::span<const OnnxSlice *const> members) const;
    StringId nameShapes(std::span<const OnnxSlice *const> members);
    void describeTiming();

    TraceBuilder &m_builder;
    Threads &m_threads;
    NetworkId m_network;
    SiteId m_runSite;
    OnnxNodes m_nodes;
    OnnxKernels m_kernels;
    OnnxSpans m_spans;
    absl::flat_hash_set<TrackId> m_runTracks;
    std::vector<OnnxSlice> m_runs;
    std::vector<OnnxSlice> m_slices;
    std::size_t m_settleAt;
    absl::flat_hash_map<std::uint64_t, StringId> m_shapeNames;
    absl::flat_hash_set<StringId> m_usedShapeNames;

    // A run that holds one of these times may have had nodes beyond that end of the file.
    std::optional<Nanoseconds> m_cutBefore;
    std::optional<Nanoseconds> m_cutAfter;
    std::optional<Nanoseconds> m_latestBegin; // Empty if the latest slice was a run.
    bool m_hasRuns = false;

    bool m_hasAsynchronousNodes = false;
    bool m_hasEngines = false;
    Nanoseconds m_nodeTime = 0;
    Nanoseconds m_runTime = 0;
};

} // namespace layerline::chrome
