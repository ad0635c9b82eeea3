#pragma once

#include "model/base/text.h"
#include "model/statistics/inference_times.h"

namespace layerline {

// What some layers add up to.
struct Totals {
    std::uint64_t executions = 0;
    Nanoseconds total = 0;
    Nanoseconds self = 0;
    std::optional<std::uint64_t> macs;
    std::optional<std::uint64_t> weightBytes;
    std::optional<std::uint64_t> activationBytes;
    std::optional<double> macRate; // Of those that have both MACs and times.
};

enum class Grouping : std::uint8_t { None, Backend, Operator, Module, Precision };

std::string_view groupNameOf(const Layer &layer, Grouping grouping);

struct LayerFilter {
    std::string text;
    std::optional<std::string> backend;
};

struct CostGroup {
    std::string_view name;       // It lives as long as the graph.
    std::vector<LayerId> layers; // The costliest first.
    Totals totals;
};

// What one network and its layers cost, over one range of its inferences.
struct Costs {
    TracePtr trace;
    NetworkStatistics statistics;
    UsualTimes usual;
    std::optional<InferenceId> typical; // One whose latency is the median.

    // If one of these is stopped, the result is partial and should be thrown away.
    static Costs of(TracePtr trace, NetworkStatistics statistics, const std::stop_token &stop = {});
    static Costs of(const TracePtr &trace, NetworkId network, InferenceRange range = {},
                    const std::stop_token &stop = {});

    const Network &network() const { return (*trace)[statistics.network]; }
    const Graph &graph() const { return *network().graph; }
    std::string title() const { return trace->title(statistics.network); }
    std::string coverage() const;
    bool canBlameLayers() const { return network().info.timing != Timing::Launch; }
    bool hasTimes() const { return statistics.latency || statistics.layerTotal > 0; }

    std::string format(Nanoseconds cost) const { return formatCost(cost, graph().costUnit); }

    // What a reported mean latency holds besides the layers. Negative if they add up to more.
    std::optional<Nanoseconds> unaccounted() const;

    // Layers that were declared later add nothing.
    Totals totalsOf(std::span<const LayerId> layers) const;
    double shareOf(const Totals &totals) const;
    // The costliest first, of the layers that pass the filter.
    std::vector<CostGroup> groups(Grouping grouping, const LayerFilter &filter = {}) const;
};

using CostsPtr = std::shared_ptr<const Costs>;

} // namespace layerline
