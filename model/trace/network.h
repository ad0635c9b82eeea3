#pragma once

#include "model/storage/pyramid.h"
#include "model/trace/layer.h"

namespace layerline {

// What a network's file can show. Views and findings ask these.
struct Capabilities {
    bool hasLayers = true;       // Otherwise its rows are only the names of spans, kept for their statistics.
    bool hasEdges = true;        // Otherwise `inputs` are empty, and layers stand in the order they ran.
    bool hasTimeline = true;     // Otherwise it has no spans, and its costs are reported figures.
    bool runsByDepth = false;    // Layers run by their longest distance from an input, which tells unnamed ones apart.
    bool hasCertainEdges = true; // Otherwise some only follow the order of execution, and its branches are not known.
    bool hasTimes = true;        // Otherwise it is a model, with no profile.
    bool callsAcrossThreads = false; // In an inference, a span lies in the one around it whatever their threads.
    bool isEstimate = false;         // Its costs are a compiler's prediction.
    bool isRepeatable = false;       // No other program shares its processor, so one run stands for all.
    CostUnit costUnit = CostUnit::Time;

    bool operator==(const Capabilities &) const = default;
};
constexpr Capabilities layersInOrder{.hasEdges = false};
constexpr Capabilities reportedLayers{.hasEdges = false, .hasTimeline = false};
constexpr Capabilities spansByName{.hasLayers = false, .hasEdges = false, .callsAcrossThreads = true};
constexpr Capabilities modelAlone{.hasTimeline = false, .hasTimes = false};

// The part of a network that does not grow with the capture. Snapshots share it until it changes.
struct Graph : Capabilities {
    std::vector<Layer> layers;

    const Layer &operator[](LayerId id) const { return layers[raw(id)]; }
    auto ids() const { return idsBetween<LayerId>(0, layers.size()); }
    LayerId outermostOver(LayerId id) const
    {
        while ((*this)[id].parent)
            id = *(*this)[id].parent;
        return id;
    }
    std::string_view noun() const { return hasLayers ? "layer" : "span name"; }
    bool operator==(const Graph &) const = default;
};

// An inference's members are the spans that follow its own in the span table.
struct Inference {
    Nanoseconds latency = 0;
    SpanId span{};
    std::uint32_t memberCount = 0;
    StringId shapes{}; // Of its inputs, in words. Only inferences with the same can be held against each other.

    auto members() const
    {
        const std::size_t first = std::size_t{raw(span)} + 1;
        return idsBetween<SpanId>(first, first + memberCount);
    }
};

struct LatencyRange {
    Nanoseconds low = maxTime;
    Nanoseconds high = 0;

    static LatencyRange of(const Inference &inference) { return {inference.latency, inference.latency}; }
    void absorb(const LatencyRange &next) { *this = {std::min(low, next.low), std::max(high, next.high)}; }
};

// What is known of some times. A figure that a file does not give stays empty.
struct Figures {
    std::uint64_t count = 0;
    Nanoseconds total = 0;
    double mean = 0;
    std::optional<Nanoseconds> min;
    std::optional<Nanoseconds> median;
    std::optional<Nanoseconds> p95;
    std::optional<Nanoseconds> p99;
    std::optional<Nanoseconds> max;
    std::optional<double> deviation; // Of a sample; 0 for a single value.
    bool hasMean = true;             // Otherwise the median stands in for it, and for the total, where one is needed.

    Nanoseconds typical() const { return median.value_or(scaledTime(1, mean)); }
    bool operator==(const Figures &) const = default;
};

enum class Timing : std::uint8_t {
    Execution,
    Device, // Some layers' executions are the time of their kernels on a device, and their launches do not count.
    Launch, // Some layers are timed only while their work is sent to a device, so no layer can be blamed.
};

struct EvictedTimes;

struct NetworkInfo {
    ProcessId process{};
    std::optional<Guid> guid;
    std::string name; // Often empty: see Trace::title().
    std::optional<Nanoseconds> loadedAt;
    std::optional<Nanoseconds> unloadedAt;
    std::optional<Figures> reportedLatency; // Of a network without a timeline. Its count is 0 if that is not known.
    std::optional<std::uint64_t> profiledInferences; // Those that its layers' averages are of, if not the latency's.
    std::optional<double> layerTime;  // The mean of what its layers take together, where their own costs are cycles.
    bool hasUnlistedFallback = false; // Operators run on the CPU between its partitions, and have no layers.
    std::optional<std::uint32_t> partitions; // The pieces of it that delegates run, if the file tells.
    Timing timing = Timing::Execution;
    std::size_t processCount = 0;                // Of its spans. The builder sets this.
    bool hasKernels = false;                     // The builder sets this.
    Nanoseconds mostRecordingTime = 0;           // What the profiler itself can take between two executions.
    std::shared_ptr<const EvictedTimes> evicted; // Of a live capture that has let go of spans.
    // Sentences for findings, since only the reader knows what to do in its runtime.
    std::string_view onReferenceBackend; // Names the faster ones.
    std::string_view onLaunchTiming;     // Says how to record device time.
    std::string_view onUnaccountedTime;  // Says what a reported latency holds besides the layers, and how to cut that.

    // The inferences that its layers' reported figures are of, or 0 if that is not known.
    std::uint64_t reportedInferences() const
    {
        return profiledInferences.value_or(reportedLatency ? reportedLatency->count : 0);
    }
};

// The rows [first, end) of the span table.
struct SpanGap {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
};

struct Network {
    NetworkInfo info;
    std::shared_ptr<const Graph> graph;
    ColumnView<Inference> inferences; // The completed ones; a row is an InferenceId.
    // Every span of this network lies in the rows [firstSpanRow, endSpanRow) of the span table.
    std::size_t firstSpanRow = 0;
    std::size_t endSpanRow = 0;
    ColumnView<SpanGap> gaps; // Long stretches among those rows that hold none of its spans, in order.
    PyramidView<LatencyRange> latencies;

    const Inference &operator[](InferenceId id) const { return inferences[raw(id)]; }
    bool contains(InferenceId id) const { return inferences.hasRow(raw(id)); }
};

} // namespace layerline
