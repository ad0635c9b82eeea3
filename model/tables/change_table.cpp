#include "model/tables/change_table.h"

#include "model/compare/verdict.h"
#include "model/graph/wording.h"

namespace layerline {

Table changeTableForPrograms(const ComparisonPtr &comparison)
{
    using enum Unit;
    using Row = const LayerChange &;
    const Comparison *of = comparison.get();
    const auto ofRow = [&](auto value) {
        return [comparison, value](std::size_t row) -> Cell { return std::invoke(value, comparison->layers[row]); };
    };
    const auto ofOwn = [&](auto value) {
        return ofRow([value](Row row) { return row.own ? Cell(std::invoke(value, *row.own)) : Cell(); });
    };
    const auto position = [](std::optional<LayerId> layer) {
        return layer ? Cell(std::uint64_t{raw(*layer)}) : Cell();
    };
    return Table{
        of->layers.size(),
        {{"name", "Name", Text, ofRow([=](Row row) { return of->layerOf(row).name; })},
         {"label", "Layer", Text, ofRow([=](Row row) { return of->labelOf(row); })},
         {"base_name", "Name in base", Text,
          ofRow([=](Row row) { return row.layer.base ? Cell(of->base.graph()[*row.layer.base].name) : Cell(); })},
         {"status", "Status", Word, ofRow([](Row row) { return std::string(nameOf(row.change)); })},
         {"verdict", "Status", Word, ofRow([](Row row) { return std::string(row.verdict()); }),
          "Slower or faster only if that is significant and matters, without the drift."},
         {"base", "Base", Time, ofRow(&LayerChange::baseMedian), "The median, or else the mean."},
         {"new", "New", Time, ofRow(&LayerChange::changedMedian), "The median, or else the mean."},
         {"base_median_ns", "Base", Time,
          ofRow([=](Row row) { return of->base.graph().hasTimeline ? row.baseMedian : std::nullopt; })},
         {"new_median_ns", "New", Time,
          ofRow([=](Row row) { return of->changed.graph().hasTimeline ? row.changedMedian : std::nullopt; })},
         {"ratio", "Ratio", Ratio, ofRow(&LayerChange::ratio), "New over base."},
         {"drift_ratio", "Drift", Ratio, ofRow([=](Row) { return of->drift ? Cell(of->drift->ratio) : Cell(); })},
         {"own_ratio", "Without drift", Ratio, ofOwn(&Estimate::ratio),
          "The ratio with the change that all layers share taken out."},
         {"cost_ns", "Cost", TimeChange, ofRow(&LayerChange::cost),
          "What the layer adds to an inference, beyond the drift."},
         {"own_ratio_low", "Low", Ratio, ofOwn(&Estimate::low)},
         {"own_ratio_high", "High", Ratio, ofOwn(&Estimate::high)},
         {"interval", "Interval", Id, ofOwn(formatInterval), "Where noise leaves the ratio without drift."},
         {"smallest_change", "Could show", Ratio, ofRow(&LayerChange::smallestChange),
          "The least slowdown that these runs would have flagged."},
         {"p_value", "p", Id, ofOwn(&Estimate::pValue)},
         {"base_backend", "Backend in base", Text,
          ofRow([=](Row row) { return row.layer.base ? Cell(of->base.graph()[*row.layer.base].backend) : Cell(); })},
         {"new_backend", "Backend", Text,
          ofRow([=](Row row) { return row.layer.changed ? Cell(of->layerOf(row).backend) : Cell(); })},
         {"base_layer", "Position in base", Id, ofRow([=](Row row) { return position(row.layer.base); })},
         {"new_layer", "Position", Id, ofRow([=](Row row) { return position(row.layer.changed); })}},
        [comparison](std::size_t row) {
            const std::optional<LayerId> &layer = comparison->layers[row].layer.changed;
            return layer ? std::span(&*layer, 1) : std::span<const LayerId>();
        }}
        .countedIn(of->costUnit());
}

Table changeTableForPeople(const ComparisonPtr &comparison)
{
    return changeTableForPrograms(comparison)
        .only({"label", "verdict", "base", "new", "ratio", "own_ratio", "interval", "cost_ns", "smallest_change"});
}

Table kindTable(const Comparison &comparison, RollUp by)
{
    const auto kinds = std::make_shared<const std::vector<KindChange>>(rollUp(comparison, by));
    const auto of = [&](auto value) {
        return [kinds, value](std::size_t row) -> Cell { return std::invoke(value, (*kinds)[row]); };
    };
    return Table{kinds->size(),
                 {{by == RollUp::Backend ? "backend" : "op", by == RollUp::Backend ? "Backend" : "Operator", Unit::Text,
                   of(&KindChange::name)},
                  {"base_ns", "Base", Unit::Time, of(&KindChange::base)},
                  {"new_ns", "New", Unit::Time, of(&KindChange::changed)},
                  {"change_ns", "Change", Unit::TimeChange, of(&KindChange::change)}}}
        .countedIn(comparison.costUnit());
}

Table buildTable(const Trend &trend)
{
    const auto of = [&](auto value) {
        return [&trend, value](std::size_t row) -> Cell { return std::invoke(value, trend.builds[row]); };
    };
    Table table{trend.builds.size(),
                {{"name", "Build", Unit::Text, of(&Trend::Point::name)},
                 {"runs", "Runs", Unit::Count, of(&Trend::Point::runs)},
                 {"median_ns", "Median", Unit::Time, of(&Trend::Point::median)},
                 {"p95_ns", "p95", Unit::Time, of(&Trend::Point::p95)}}};
    if (trend.costUnit != CostUnit::Time)
        table.columns.push_back(
            {"layers_ns", "Layers", Unit::Time, of(&Trend::Point::layerCost), {}, false, trend.costUnit});
    return table;
}

std::vector<std::size_t> layersByChange(const Trend &trend)
{
    std::vector<std::pair<Nanoseconds, Nanoseconds>> weights;
    weights.reserve(trend.layers.size());
    for (const Trend::Series &layer : trend.layers)
        weights.emplace_back(0, layer.costs.back().value_or(0));
    for (const Trend::Step &step : trend.changes) {
        if (step.layer)
            weights[*step.layer].first = std::max(weights[*step.layer].first, std::abs(step.cost));
    }
    std::vector<std::size_t> order = toVector(std::views::iota(std::size_t{0}, weights.size()));
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t layer) { return weights[layer]; });
    return order;
}

Table trendLayerTable(const Trend &trend, std::span<const std::size_t> layers)
{
    const auto rows = std::make_shared<const std::vector<std::size_t>>(layers.begin(), layers.end());
    const auto changes = [&trend, rows](std::size_t row) {
        std::string text;
        for (const Trend::Step &step : trend.changes) {
            if (step.layer == (*rows)[row])
                text += (text.empty() ? "" : ", ") +
                        (step.ratio ? formatRatio(*step.ratio) : std::string(nameOf(step.change))) + " at " +
                        trend.builds[step.build].name;
        }
        return text;
    };
    return Table{
        rows->size(),
        {{"name", "Layer", Unit::Text, [&trend, rows](std::size_t row) { return trend.layers[(*rows)[row]].name; }},
         {"changes", "Lasting changes", Unit::Text, changes},
         {"first_ns", "In the first build", Unit::Time,
          [&trend, rows](std::size_t row) -> Cell { return trend.layers[(*rows)[row]].costs.front(); }},
         {"last_ns", "In the last", Unit::Time,
          [&trend, rows](std::size_t row) -> Cell { return trend.layers[(*rows)[row]].costs.back(); }}}}
        .countedIn(trend.costUnit);
}

} // namespace layerline
