#include "decoder/reported/reports.h"

#include "model/statistics/statistics.h"

#include <fmt/format.h>

#include <numeric>

namespace layerline {

Layer &ReportedTable::add(Layer layer, std::optional<double> cost)
{
    if (layers.size() == maxReportedLayers)
        throw LimitExceeded(maxReportedLayers, "layers");
    if (cost)
        layer.reported = {.mean = *cost};
    return layers.emplace_back(std::move(layer));
}

double ReportedTable::sum() const
{
    return std::transform_reduce(layers.begin(), layers.end(), 0.0, std::plus(),
                                 [](const Layer &layer) { return layer.reported ? layer.reported->mean : 0; });
}

void RepeatedTables::add(ReportedTable table)
{
    std::string rows = (table.isWhole ? "+" : "-") + table.name;
    for (const Layer &layer : table.layers)
        rows.append("\n").append(layer.name).append("\t").append(layer.type());
    const auto [entry, isNew] = m_byRows.try_emplace(std::move(rows), m_networks.size());
    m_layerCount += isNew ? table.layers.size() + 1 : 0;
    m_costCount += table.layers.size() + 1;
    if (m_layerCount > 5 * maxReportedLayers)
        throw LimitExceeded(5 * maxReportedLayers, "layers in all");
    if (m_costCount > maxReportedCosts)
        throw LimitExceeded(maxReportedCosts, "rows");

    Repeats &repeats = isNew ? m_networks.emplace_back() : m_networks[entry->second];
    repeats.costs.resize(table.layers.size());
    for (std::size_t at = 0; at < table.layers.size(); ++at) {
        if (const Boxed<ReportedCost> &cost = table.layers[at].reported)
            repeats.costs[at].push_back(cost->mean);
    }
    if (table.latency)
        repeats.latencies.push_back(scaledTime(1, *table.latency));
    if (table.layerTime)
        repeats.layerTimes.push_back(*table.layerTime);
    if (repeats.count++ == 0)
        repeats.first = std::move(table);
}

RepeatedTables::Averages RepeatedTables::averagesOf(Repeats &repeats)
{
    const auto mean = [&](const std::vector<double> &values) {
        return std::reduce(values.begin(), values.end()) / static_cast<double>(repeats.count);
    };
    Averages network{{.name = repeats.first.name, .profiledInferences = repeats.count},
                     std::move(repeats.first.layers)};
    if (const std::optional<Distribution> latency = Distribution::of(repeats.latencies))
        network.info.reportedLatency = static_cast<const Figures &>(*latency);
    if (repeats.layerTimes.size() == repeats.count)
        network.info.layerTime = mean(repeats.layerTimes);
    for (std::size_t at = 0; at < network.layers.size(); ++at) {
        auto costs =
            toVector(repeats.costs[at] | std::views::transform([](double cost) { return scaledTime(1, cost); }));
        Boxed<ReportedCost> &reported = network.layers[at].reported;
        if (const std::optional<Distribution> spread = Distribution::of(costs))
            reported = costs.size() == 1
                           ? ReportedCost{mean(repeats.costs[at])}
                           : ReportedCost{mean(repeats.costs[at]), 1, spread->deviation, spread->min, spread->max,
                                          spread->median};
    }
    return network;
}

std::vector<RepeatedTables::Averages> RepeatedTables::take()
{
    const bool hasWhole = std::ranges::any_of(m_networks, [](const Repeats &each) { return each.first.isWhole; });
    std::vector<Averages> networks;
    for (Repeats &repeats : m_networks) {
        if (repeats.first.isWhole == hasWhole)
            networks.push_back(averagesOf(repeats));
    }
    return networks;
}

void addReportedNetwork(TraceBuilder &builder, NetworkInfo info, std::vector<Layer> layers, Capabilities capabilities)
{
    const NetworkId network = builder.addNetwork(std::move(info), capabilities);
    for (Layer &layer : layers)
        builder.addLayer(network, std::move(layer));
}

Layer numberedLayer(std::string_view type, std::size_t position)
{
    return {.name = fmt::format("{}:{}", type, position),
            .operation = Operation{.type = std::string(type)},
            .isNumbered = true};
}

} // namespace layerline
