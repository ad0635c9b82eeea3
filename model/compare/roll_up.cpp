#include "model/compare/roll_up.h"

#include <map>

namespace layerline {
namespace {

std::string workOf(const Layer &layer)
{
    const Family family = familyOfWork(layer);
    if (layer.role == LayerRole::Conversion || family == Family("quantize") || family == Family("dequantize"))
        return "quantising and converting";
    if (layer.role == LayerRole::Copy)
        return "copying";
    if (family.isWeighted())
        return family.name().ends_with("convolution") ? "convolution" : family.name();
    return family.isKnown() || family.isIncidental() ? family.name()
                                                     : std::string(groupNameOf(layer, Grouping::Operator));
}

} // namespace

std::vector<KindChange> rollUp(const Comparison &comparison, RollUp by)
{
    // A convolution that one runtime runs as a product is still one.
    std::array<std::map<LayerId, std::string>, 2> convolutions;
    for (const LayerChange &row : by == RollUp::Work ? std::span(comparison.layers) : std::span<const LayerChange>()) {
        if (row.own && (workOf(comparison.base.graph()[*row.layer.base]) == "convolution" ||
                        workOf(comparison.layerOf(row)) == "convolution"))
            convolutions[0][*row.layer.base] = convolutions[1][*row.layer.changed] = "convolution";
    }
    std::map<std::string, std::array<double, 2>> sums;
    for (int at = 0; const Side *side : {&comparison.base, &comparison.changed}) {
        const auto isKnown = [by](const Layer &layer) {
            return by == RollUp::Backend ? layer.backend.has_value() : !layer.type().empty();
        };
        if (!side->canBlameLayers() || std::ranges::none_of(side->graph().layers, isKnown))
            return {};
        for (const LayerId id : side->graph().ids()) {
            const Layer &layer = side->graph()[id];
            if (layer.role == LayerRole::Wait || side->costOf(id) <= 1)
                continue;
            const std::string *known = findIn(convolutions[at], id);
            sums[known ? *known
                 : by == RollUp::Work
                     ? workOf(layer)
                     : std::string(groupNameOf(layer, by == RollUp::Backend ? Grouping::Backend : Grouping::Operator))]
                [at] += side->costOf(id);
        }
        ++at;
    }
    std::vector<KindChange> kinds;
    kinds.reserve(sums.size());
    for (const auto &[name, times] : sums)
        kinds.push_back({name, scaledTime(1, times[0]), scaledTime(1, times[1])});
    std::ranges::stable_sort(kinds, std::greater(), [](const KindChange &kind) { return std::abs(kind.change()); });
    return kinds;
}

} // namespace layerline
