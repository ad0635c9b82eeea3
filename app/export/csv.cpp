#include "app/export/markup.h"
#include "app/export/report.h"
#include "model/base/text.h"

#include <fmt/core.h>

namespace layerline {
namespace {

std::string cell(std::string_view text)
{
    std::string quoted = couldBeFormula(text) ? "\"'" : "\"";
    for (const char character : report::asUtf8(text))
        quoted.append(character == '"' ? 2 : 1, character);
    return quoted + '"';
}

template <typename Number>
std::string number(const std::optional<Number> &value)
{
    return value ? fmt::format("{}", *value) : "";
}

} // namespace

void writeLayerCsv(std::ostream &out, const Report &report)
{
    out << "network,layer,name,backend,op,count,total_ns,share,min_ns,median_ns,p95_ns,max_ns,macs\r\n";
    for (const NetworkStatistics &statistics : report.networks) {
        const Graph &graph = *(*report.trace)[statistics.network].graph;
        for (const LayerId id : graph.ids()) {
            const Layer &layer = graph[id];
            const std::optional<Distribution> &times = statistics[id].durations;
            out << fmt::format(
                "{},{},{},{},{},{},{},{:.6f},{},{}\r\n", raw(statistics.network), raw(id), cell(layer.name),
                cell(layer.backend.value_or("")), cell(layer.operation ? layer.operation->type : ""),
                times ? times->count : 0, statistics[id].total(), statistics.share(id),
                times ? fmt::format("{},{},{},{}", times->min, times->median, times->p95, times->max) : ",,,",
                number(layer.operation ? layer.operation->macs : std::nullopt));
        }
    }
}

void writeComparisonCsv(std::ostream &out, const Comparison &comparison)
{
    out << "name,base_name,status,base_median_ns,new_median_ns,ratio,drift_ratio,own_ratio,cost_ns,p_value\r\n";
    for (const LayerChange &row : comparison.layers) {
        out << fmt::format("{},{},{},{},{},{},{},{},{},{}\r\n", cell(comparison.layerOf(row).name),
                           cell(row.layer.base ? comparison.base.graph()[*row.layer.base].name : ""),
                           nameOf(row.change), number(row.baseMedian), number(row.changedMedian), number(row.ratio()),
                           number(comparison.driftRatio), number(row.ownRatio), row.cost, number(row.pValue));
    }
}

} // namespace layerline
