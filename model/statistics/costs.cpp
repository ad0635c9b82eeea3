#include "model/statistics/costs.h"

#include "model/base/text.h"
#include "model/operators/traffic.h"
#include "model/statistics/robust.h"
#include "model/trace/navigation.h"

namespace layerline {

std::string_view groupNameOf(const Layer &layer, Grouping grouping)
{
    if (grouping == Grouping::Backend)
        return layer.backend ? std::string_view(*layer.backend) : "No backend";
    if (grouping == Grouping::Operator)
        return layer.type().empty() ? "Unknown" : layer.type();
    if (grouping == Grouping::Module)
        return layer.module.empty() ? "No module" : std::string_view(layer.module);
    if (grouping == Grouping::Precision)
        return layer.operation && !layer.operation->precision.empty() ? std::string_view(layer.operation->precision)
                                                                      : "Unknown";
    return layer.name;
}

Costs Costs::of(TracePtr trace, NetworkStatistics statistics, const std::stop_token &stop)
{
    Costs costs{std::move(trace), std::move(statistics)};
    costs.usual = usualTimes(*costs.trace, costs.statistics, stop);
    const auto rows = costs.statistics.range.rowsIn(costs.network());
    const auto latencyOf = [&](std::size_t row) { return costs.network().inferences[row].latency; };
    if (!rows.empty())
        costs.typical = toId<InferenceId>(*std::ranges::find(rows, *costs.statistics.latency->median, latencyOf));
    return costs;
}

Costs Costs::of(const TracePtr &trace, NetworkId network, InferenceRange range, const std::stop_token &stop)
{
    return of(trace, computeStatistics(*trace, network, range, stop), stop);
}

std::string Costs::coverage() const
{
    if (!statistics.coversEvicted || !statistics.latency)
        return describeRange(network(), statistics.range);
    const std::uint32_t leftOut = raw(statistics.range.first);
    return "all " + formatCount(statistics.latency->count, "inference") +
           (leftOut > 0 ? " after the first " + formatCount(leftOut) : "");
}

std::optional<Nanoseconds> Costs::unaccounted() const
{
    const NetworkInfo &info = network().info;
    if (!info.reportedLatency || !info.reportedLatency->hasMean || statistics.layerTotal == 0 ||
        (graph().costUnit != CostUnit::Time && !info.layerTime))
        return std::nullopt;
    const double inLayers =
        info.layerTime.value_or(static_cast<double>(statistics.layerTotal) / static_cast<double>(usual.inferenceCount));
    return scaledTime(1, info.reportedLatency->mean - inLayers);
}

Totals Costs::totalsOf(std::span<const LayerId> layers) const
{
    Totals totals;
    double timedMacs = 0;
    double seconds = 0;
    const auto add = [](std::optional<std::uint64_t> &sum, std::optional<std::uint64_t> part) {
        sum = part ? sum.value_or(0) + *part : sum;
    };
    for (const LayerId id : layers) {
        const LayerStatistics &times = statistics[id];
        totals.executions += times.durations ? times.durations->count : 0;
        totals.total = saturatingAdd(totals.total, times.total());
        totals.self = saturatingAdd(totals.self, times.self);
        if (raw(id) >= graph().layers.size() || !graph()[id].operation)
            continue;
        const Operation &operation = *graph()[id].operation;
        add(totals.macs, operation.macs);
        add(totals.weightBytes, operation.weightBytes);
        add(totals.activationBytes, activationBytesOf(operation));
        if (const std::optional<double> rate = macRate(graph(), id, times)) {
            timedMacs += static_cast<double>(*operation.macs);
            seconds += static_cast<double>(*operation.macs) / *rate;
            totals.macRate = timedMacs / seconds;
        }
    }
    return totals;
}

double Costs::shareOf(const Totals &totals) const
{
    return totals.self > 0 ? ratioOf(totals.self, statistics.layerTotal) : 0;
}

std::vector<CostGroup> Costs::groups(Grouping grouping, const LayerFilter &filter) const
{
    std::vector<LayerId> layers = toVector(graph().ids());
    std::erase_if(layers, [&](LayerId id) {
        return !matchesLayer(graph()[id], filter.text) || (filter.backend && graph()[id].backend != filter.backend);
    });
    std::ranges::stable_sort(layers, std::greater(), [this](LayerId id) { return statistics[id].self; });
    std::vector<CostGroup> found;
    std::unordered_map<std::string_view, std::size_t> positions;
    for (const LayerId id : layers) {
        const std::string_view name = groupNameOf(graph()[id], grouping);
        const std::size_t at =
            grouping == Grouping::None ? found.size() : positions.try_emplace(name, found.size()).first->second;
        (at == found.size() ? found.emplace_back(CostGroup{name}) : found[at]).layers.push_back(id);
    }
    for (CostGroup &group : found)
        group.totals = totalsOf(group.layers);
    if (grouping != Grouping::None)
        std::ranges::stable_sort(found, std::greater(), [](const CostGroup &group) { return group.totals.self; });
    return found;
}

} // namespace layerline
