#include "model/tables/nnapi_tables.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace layerline {
namespace {

Table tableOfPhases(const nnapi::PhaseGrid &grid, nnapi::Measure measure, std::span<const nnapi::Phase> phases,
                    std::uint64_t divisor = 1)
{
    using nnapi::tableLayers;
    const auto text = [divisor](nnapi::MarkedTime cell) -> std::string {
        if (cell.value_or(0) == 0)
            return cell ? "-" : "n/a";
        return fmt::format("{:.3f}", static_cast<double>(*cell) / static_cast<double>(divisor) / 1e6);
    };
    // The last row is of all layers.
    const auto isLayer = [](std::size_t row) { return row < tableLayers.size(); };
    Table table{tableLayers.size() + 1,
                {{{}, "Layer", Unit::Word, [=](std::size_t row) {
                      return std::string(isLayer(row) ? titleOf(tableLayers[row]) : "All layers");
                  }}}};
    for (const nnapi::Phase phase : phases) {
        table.columns.push_back({{}, std::string(titleOf(phase)), Unit::Id, [=, &grid](std::size_t row) {
                                     return text(isLayer(row) ? grid[phase].at(measure, tableLayers[row])
                                                              : grid[phase].allLayers);
                                 }});
    }
    table.columns.push_back({{}, "Of execution", Unit::Id, [=, &grid](std::size_t row) {
                                 const double share =
                                     isLayer(row) ? grid.shareOfExecution(measure, tableLayers[row]).value_or(0) : 0;
                                 return share != 0 ? formatPercent(share) : isLayer(row) ? "-" : "";
                             }});
    return table;
}

} // namespace

std::vector<std::pair<std::string, Table>> nnapiTables(const nnapi::Run &run)
{
    using nnapi::Measure;
    std::vector<std::pair<std::string, Table>> tables{
        {"Total time", tableOfPhases(run.whole, Measure::Total, nnapi::reportPhases)},
        {"Self time", tableOfPhases(run.whole, Measure::Self, nnapi::reportPhases)}};
    const auto addMeans = [&](std::string_view kind, const nnapi::PhaseGrid &grid) {
        tables.emplace_back(
            fmt::format("Self time per execution, the mean of {}{}", formatCount(grid.executions), kind),
            tableOfPhases(grid, Measure::Self, nnapi::executionReportPhases, grid.executions));
    };
    if (run.warmUp)
        addMeans(" in warm-up", *run.warmUp);
    if (run.benchmark)
        addMeans(" in the benchmark", *run.benchmark);
    else if (run.whole.executions > 1)
        addMeans("", run.whole);
    return tables;
}

} // namespace layerline
