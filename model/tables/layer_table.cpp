#include "model/tables/layer_table.h"

#include "model/operators/macs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace layerline {
namespace {

Cell unlessEmpty(std::string_view text)
{
    return text.empty() ? Cell() : Cell(std::string(text));
}

Table describeColumns(const CostsPtr &costs, std::vector<CostGroup> groups, std::string subject)
{
    using enum Unit;
    const auto rows = std::make_shared<const std::vector<CostGroup>>(std::move(groups));
    const auto ofRow = [costs, rows](const auto &value) {
        return [costs, rows, value](std::size_t row) -> Cell { return value((*rows)[row]); };
    };
    const auto ofLayer = [&](const auto &value) {
        return ofRow([value, costs](const CostGroup &row) { return value(costs->graph()[row.layers[0]]); });
    };
    const auto ofOperation = [&](auto value) {
        return ofLayer([value](const Layer &layer) { return layer.operation ? value(*layer.operation) : Cell(); });
    };
    const auto ofTotals = [&](const auto &value) {
        return ofRow([value](const CostGroup &row) {
            return row.totals.total > 0 || row.totals.executions > 0 ? Cell(std::invoke(value, row.totals)) : Cell();
        });
    };
    const auto ofTimes = [&](auto value) {
        return ofRow([value, costs](const CostGroup &row) {
            const std::optional<Distribution> &times = costs->statistics[row.layers[0]].durations;
            return times ? Cell(std::invoke(value, *times)) : Cell();
        });
    };
    const auto rounded = [](std::optional<double> number) { return number ? Cell(scaledTime(1, *number)) : Cell(); };
    const auto output = [](const Operation &of) {
        return of.outputs.empty() ? Cell() : unlessEmpty(formatShape(of.outputs[0].shape, "×"));
    };
    const auto rate = [](const CostGroup &row) {
        return row.totals.macRate ? Cell(static_cast<std::uint64_t>(scaledTime(1, *row.totals.macRate))) : Cell();
    };
    const auto cycles = [costs](const Layer &layer) {
        const std::optional<double> count = !layer.reported                             ? std::nullopt
                                            : costs->graph().costUnit == CostUnit::Time ? layer.reported->cycles
                                                                                        : layer.reported->mean;
        return count ? Cell(static_cast<std::uint64_t>(scaledTime(1, *count))) : Cell();
    };
    return Table{
        rows->size(),
        {{"network", "Network", Id, [costs](std::size_t) { return std::uint64_t{raw(costs->statistics.network)}; }},
         {"covers", "Covers", Id, [costs](std::size_t) { return costs->coverage(); }},
         {"layer", "Position", Id, ofRow([](const CostGroup &row) { return std::uint64_t{raw(row.layers[0])}; })},
         {"name", std::move(subject), Text, ofRow([](const CostGroup &row) { return std::string(row.name); })},
         {"layers", "Layers", Count, ofRow([](const CostGroup &row) { return row.layers.size(); })},
         {"backend", "Backend", Text, ofLayer([](const Layer &layer) { return layer.backend; })},
         {"op", "Operator", Text, ofLayer([](const Layer &layer) { return unlessEmpty(layer.type()); })},
         {"share", "Share", Share, ofTotals([costs](const Totals &totals) { return costs->shareOf(totals); }),
          "Of the self time of all layers", true},
         {"self_ns", "Self", Time, ofTotals(&Totals::self), "The total, without what is nested in it", true},
         {"total_ns", "Total", Time, ofTotals(&Totals::total), {}, true},
         {"macs", "MACs", Quantity, ofRow([](const CostGroup &row) { return row.totals.macs; }),
          "Multiply-accumulates in one run"},
         {"mac_rate", "MACs/s", Quantity, ofRow(rate), "Multiply-accumulates a second, in a typical run"},
         {"count", "Count", Count, ofTotals(&Totals::executions), "Completed executions", true},
         {"min_ns", "Min", Time, ofTimes(&Figures::min)},
         {"median_ns", "Median", Time, ofTimes(&Figures::median)},
         {"mean_ns", "Mean", Time, ofTimes([=](const Figures &times) { return rounded(times.mean); })},
         {"mean_cycles", "Cycles", Count, ofLayer(cycles)},
         {"p95_ns", "p95", Time, ofTimes(&Figures::p95), "95% took this long or less"},
         {"p99_ns", "p99", Time, ofTimes(&Figures::p99), "99% took this long or less"},
         {"max_ns", "Max", Time, ofTimes(&Figures::max)},
         {"deviation_ns", "Deviation", Time, ofTimes([=](const Figures &times) { return rounded(times.deviation); }),
          "The standard deviation"},
         {"weight_bytes", "Weights", Size, ofRow([](const CostGroup &row) { return row.totals.weightBytes; })},
         {"activation_bytes", "Activations", Size,
          ofRow([](const CostGroup &row) { return row.totals.activationBytes; }), "Read and written in one run"},
         {"output", "Output", Text, ofOperation(output)},
         {"fused", "Fused", Text,
          ofLayer([](const Layer &layer) { return unlessEmpty(fmt::to_string(fmt::join(layer.fused, ", "))); })},
         {"precision", "Precision", Text, ofOperation([](const Operation &of) { return unlessEmpty(of.precision); })},
         {"model_name", "Name in model", Text,
          ofOperation([](const Operation &of) { return unlessEmpty(of.modelName); })}},
        [rows](std::size_t row) { return std::span((*rows)[row].layers); }}
        .countedIn(costs ? costs->graph().costUnit : CostUnit::Time);
}

} // namespace

Table layerTableForPrograms(const CostsPtr &costs)
{
    std::vector<CostGroup> rows = costs ? costs->groups(Grouping::None) : std::vector<CostGroup>();
    std::ranges::sort(rows, {}, [](const CostGroup &row) { return row.layers[0]; });
    return describeColumns(costs, std::move(rows), {});
}

Table layerTableForPeople(const CostsPtr &costs, Grouping grouping, const LayerFilter &filter)
{
    const std::array subjects{costs->graph().hasLayers ? "Layer" : "Name", "Backend", "Operator", "Module",
                              "Precision"};
    return layerTableForPeople(costs, costs->groups(grouping, filter), subjects[raw(grouping)],
                               grouping != Grouping::None);
}

Table layerTableForPeople(const CostsPtr &costs, std::vector<CostGroup> rows, std::string subject, bool areGroups)
{
    Table table = describeColumns(costs, std::move(rows), std::move(subject));
    if (areGroups)
        table = table.only({"name", "layers", "share", "self_ns", "total_ns", "macs", "mac_rate", "count",
                            "weight_bytes", "activation_bytes"});
    const bool hasNesting = std::ranges::any_of(
        costs->statistics.layers, [](const LayerStatistics &layer) { return layer.self != layer.total(); });
    const bool isOnePass =
        !costs->graph().hasTimeline && std::ranges::all_of(costs->statistics.layers, [](const LayerStatistics &layer) {
            return !layer.durations || layer.durations->count == 1;
        });
    std::erase_if(table.columns, [&](const TableColumn &column) {
        if (column.unit == Unit::Id || (column.key == "layers" && !areGroups) ||
            (column.key == "self_ns" && !hasNesting) ||
            (column.key == "mean_cycles" && column.costUnit != CostUnit::Time))
            return true;
        // The figures of one inference, or of an unknown number, would only repeat its mean.
        if (isOnePass && (column.key == "count" || (column.key == "total_ns" && !areGroups)))
            return true;
        const auto hasCell = [&](std::size_t row) { return column.cell(row).has_value(); };
        return (!column.isSum || !costs->graph().hasTimes) && column.key != "name" &&
               std::ranges::none_of(std::views::iota(std::size_t{0}, table.rowCount), hasCell);
    });
    // Where a runtime gives averages, the mean is the figure that its users know.
    if (const auto mean = std::ranges::find(table.columns, "mean_ns", &TableColumn::key);
        mean != table.columns.end() && !costs->graph().hasTimeline)
        std::rotate(std::ranges::find(table.columns, "share", &TableColumn::key) + 1, mean, mean + 1);
    // A system trace holds much besides its inferences, and launch times say nothing of a layer's work.
    for (TableColumn &column : table.columns) {
        if (!costs->graph().hasLayers && costs->typical && (column.key == "self_ns" || column.key == "total_ns"))
            column.title = column.key == "self_ns" ? "Self in inferences" : "Total in capture";
        if (!costs->canBlameLayers() && column.unit == Unit::Share)
            column.title = "Share of launching";
    }
    return table;
}

} // namespace layerline
