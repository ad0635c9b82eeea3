#include "model/tables/change_table.h"

namespace layerline {

Table changeTableForPrograms(const std::shared_ptr<const Comparison> &comparison)
{
    using enum Unit;
    using Row = const LayerChange &;
    const Comparison *of = comparison.get();
    const auto ofRow = [&](auto value) {
        return [comparison, value](std::size_t row) -> Cell { return std::invoke(value, comparison->layers[row]); };
    };
    const auto position = [](std::optional<LayerId> layer) {
        return layer ? Cell(std::uint64_t{raw(*layer)}) : Cell();
    };
    return {of->layers.size(),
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
             {"drift_ratio", "Drift", Ratio, ofRow([=](Row) { return of->driftRatio; })},
             {"own_ratio", "Without drift", Ratio, ofRow(&LayerChange::ownRatio),
              "The ratio with the change that all layers share taken out."},
             {"cost_ns", "Cost", TimeChange, ofRow(&LayerChange::cost),
              "What the layer adds to an inference, beyond the drift."},
             {"p_value", "p", Id, ofRow(&LayerChange::pValue)},
             {"base_layer", "Position in base", Id, ofRow([=](Row row) { return position(row.layer.base); })},
             {"new_layer", "Position", Id, ofRow([=](Row row) { return position(row.layer.changed); })}},
            [comparison](std::size_t row) {
                const std::optional<LayerId> &layer = comparison->layers[row].layer.changed;
                return layer ? std::span(&*layer, 1) : std::span<const LayerId>();
            }};
}

Table changeTableForPeople(const std::shared_ptr<const Comparison> &comparison)
{
    return changeTableForPrograms(comparison)
        .only({"label", "verdict", "base", "new", "ratio", "own_ratio", "cost_ns"});
}

} // namespace layerline
