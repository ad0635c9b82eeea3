#include "model/compare/roll_up.h"

#include <map>

namespace layerline {
namespace {

// A delegate's kernel for a product may be doing a convolution of 1x1.
bool hidesConvolutions(const Graph &graph)
{
    return std::ranges::any_of(graph.layers, [](const Layer &layer) {
        const bool isKernel = layer.place ? layer.place->kind == ModelPlace::Kind::Kernel
                                          : layer.parent && layer.usualType() != layer.type();
        return isKernel && familyOfWork(layer) == Family("gemm");
    });
}

std::string workOf(const Layer &layer, bool joinsWeighted)
{
    const Family family = familyOfWork(layer);
    if (layer.role == LayerRole::Conversion || family == Family("quantize") || family == Family("dequantize"))
        return "quantising and converting";
    if (layer.role == LayerRole::Copy)
        return "copying";
    if (family.isWeighted() && joinsWeighted)
        return "convolution and fully connected";
    if (family.isWeighted())
        return family.name().ends_with("convolution") ? "convolution" : family.name();
    return family.isKnown() || family.isIncidental() ? family.name()
                                                     : std::string(groupNameOf(layer, Grouping::Operator));
}

} // namespace

std::vector<KindChange> rollUp(const Comparison &comparison, RollUp by)
{
    const bool joinsWeighted =
        hidesConvolutions(comparison.base.graph()) || hidesConvolutions(comparison.changed.graph());
    std::map<std::string, std::array<double, 2>> sums;
    for (int at = 0; const Side *side : {&comparison.base, &comparison.changed}) {
        const auto isKnown = [by](const Layer &layer) {
            return by == RollUp::Backend ? layer.backend.has_value() : !layer.type().empty();
        };
        if (!side->canBlameLayers() || !comparison.hasOneUnit() || std::ranges::none_of(side->graph().layers, isKnown))
            return {};
        for (const LayerId id : side->graph().ids()) {
            const Layer &layer = side->graph()[id];
            if (layer.role == LayerRole::Wait || side->costOf(id) <= 1)
                continue;
            sums[by == RollUp::Work
                     ? workOf(layer, joinsWeighted)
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
