#pragma once

#include "model/statistics/distribution.h"
#include "model/trace/trace.h"

#include <stop_token>

namespace layerline {

// The inferences [first, end) of one network. The default is all of them.
struct InferenceRange {
    static constexpr InferenceId open{std::numeric_limits<std::uint32_t>::max()};

    InferenceId first{};
    InferenceId end = open;

    static InferenceRange only(InferenceId id) { return {id, toId<InferenceId>(raw(id) + 1)}; }
    bool contains(InferenceId id) const { return first <= id && id < end; }
    // The rows of `network.inferences` that it covers.
    std::ranges::iota_view<std::size_t, std::size_t> rowsIn(const Network &network) const;
    bool operator==(const InferenceRange &) const = default;
};

struct LayerStatistics {
    std::optional<Distribution> durations;
    std::optional<SpanId> slowest;
    Nanoseconds self = 0; // Its total without the layers nested in it. A wait for a device has none.
    std::vector<std::pair<StringId, Nanoseconds>> kernels; // The total of each name, in order of first use.

    Nanoseconds total() const { return durations ? durations->total : 0; }
};

struct NetworkStatistics {
    NetworkId network{};
    InferenceRange range;
    std::optional<Distribution> latency;
    std::vector<LayerStatistics> layers;
    Nanoseconds layerTotal = 0; // Of their self times.
    bool coversEvicted = false; // It is of a whole live run, whose oldest spans are gone.

    // Takes waits out of the self times, and sets layerTotal.
    void sumUp(const Graph &graph);

    // Empty for a layer that was declared after these statistics were taken.
    const LayerStatistics &operator[](LayerId id) const;
    // The layer's part of the time spent in all layers.
    double share(LayerId id) const;
};

// The rows of the span table that hold the range's spans. They include the completed executions of any inference
// among them that never completed.
std::ranges::iota_view<std::size_t, std::size_t> spanRows(const Network &network, InferenceRange range);

// The same rows in stretches of bounded length, less the network's gaps.
std::vector<std::pair<std::size_t, std::size_t>> spanStretches(const Network &network, InferenceRange range);
std::size_t spanCountOf(std::span<const std::pair<std::size_t, std::size_t>> stretches);

// Calls `visit(layer, span, duration)` for each execution that counts. Returns false if it was stopped.
template <typename Visit>
[[gnu::flatten]] bool forEachExecutionIn(const Trace &trace, NetworkId network,
                                         std::span<const std::pair<std::size_t, std::size_t>> stretches,
                                         const std::stop_token &stop, Visit visit)
{
    // A look-up of four bytes for each span, in place of its whole site. Only a range with few spans does not repay it.
    constexpr LayerId none{std::numeric_limits<std::uint32_t>::max()};
    const auto countedLayer = [&](const Site &site) { return site.executedLayerOf(network).value_or(none); };

    const bool hasTable = spanCountOf(stretches) > trace.sites.size();
    const auto table = toVector(trace.sites.values() | std::views::take(hasTable ? trace.sites.size() : 0) |
                                std::views::transform(countedLayer));
    for (const auto &[first, end] : stretches) {
        if (stop.stop_requested())
            return false;
        trace.spans.forEach(first, end, [&](SpanId id, const Span &span) {
            const LayerId layer = hasTable ? table[raw(span.site)] : countedLayer(trace[span.site]);
            if (layer != none && hasDuration(span.state))
                visit(layer, id, span.time.duration());
        });
    }
    return true;
}

template <typename Visit>
bool forEachExecution(const Trace &trace, NetworkId network, InferenceRange range, const std::stop_token &stop,
                      Visit visit)
{
    return forEachExecutionIn(trace, network, spanStretches(trace[network], range), stop, visit);
}

// Exact, from the spans themselves, or else from the reported figures, which no range can narrow. If it is stopped, the
// result is partial and should be thrown away.
NetworkStatistics computeStatistics(const Trace &trace, NetworkId network, InferenceRange range = {},
                                    const std::stop_token &stop = {});

// An inference whose latency is the median.
std::optional<InferenceId> typicalInference(const Network &network);
std::optional<InferenceId> slowestInference(const Network &network, InferenceRange range);

// "60 inferences", "inferences 10 to 19".
std::string describeRange(const Network &network, InferenceRange range);

// MACs a second in a typical run.
std::optional<double> macRate(const Graph &graph, LayerId id, const LayerStatistics &statistics);

} // namespace layerline
