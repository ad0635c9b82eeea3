#include "model/tables/excess_table.h"

#include "model/graph/wording.h"

namespace layerline {

Table excessTable(const Graph &graph, const Explanation &why)
{
    struct Part {
        std::string name;
        Nanoseconds excess = 0;
        std::optional<Nanoseconds> time;
        std::optional<LayerId> layer;
    };
    const auto parts = std::make_shared<std::vector<Part>>();
    for (const LayerExcess &part : why.layers)
        parts->push_back({labelOf(graph, part.layer), part.excess(), part.time, part.layer});
    parts->push_back({"Gaps between layers", why.gapExcess, why.gap});
    if (why.machine && (why.machine->preempted != 0 || why.machine->preemptedExcess != 0))
        parts->push_back({"Waiting for a CPU", why.machine->preemptedExcess, why.machine->preempted});
    if (why.machine && why.machine->slowClock != 0)
        parts->push_back({"A slower clock or core", why.machine->slowClock});
    if (why.overlapExcess != 0)
        parts->push_back({"Change in parallel work", why.overlapExcess});
    std::ranges::stable_sort(*parts, std::greater(), &Part::excess);
    if (why.remainder != 0)
        parts->push_back({"Medians that do not add up", why.remainder});
    const auto of = [&](auto value) {
        return [parts, value](std::size_t row) -> Cell { return std::invoke(value, (*parts)[row]); };
    };
    const auto median = [](const Part &part) { return part.time ? Cell(*part.time - part.excess) : Cell(); };
    return {
        parts->size(),
        {{"part", "Part", Unit::Text, of(&Part::name)},
         {"time", "This one", Unit::Time, of(&Part::time)},
         {"median", "Median", Unit::Time, of(median)},
         {"excess", "Excess", Unit::TimeChange, of(&Part::excess), "This column adds up to the inference's excess."}},
        [parts](std::size_t row) {
            const std::optional<LayerId> &layer = (*parts)[row].layer;
            return layer ? std::span(&*layer, 1) : std::span<const LayerId>();
        }};
}

} // namespace layerline
