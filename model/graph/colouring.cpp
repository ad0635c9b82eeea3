#include "model/graph/colouring.h"

#include "model/base/text.h"
#include "model/graph/palette.h"

namespace layerline {

std::vector<GraphColouring> colouringsOf(const CostsPtr &costs, std::span<const LayoutNode> nodes)
{
    const std::vector<Totals> totals =
        toVector(nodes | std::views::transform([&](const LayoutNode &node) { return costs->totalsOf(node.layers); }));
    std::vector<GraphColouring> colourings;
    const auto add = [&](const char *title, const std::function<double(const Totals &)> &measure,
                         const std::function<std::string(double)> &format) {
        const double highest = totals.empty() ? 0 : measure(std::ranges::max(totals, {}, measure));
        const auto valueOf = [=](std::span<const LayerId> layers) {
            const double value = measure(costs->totalsOf(layers));
            return value > 0 ? std::optional(GraphColouring::Value{heatLevel(value / highest), format(value)})
                             : std::nullopt;
        };
        if (highest > 0)
            colourings.push_back({title, "0", format(highest), false, valueOf});
    };
    const auto in = [](std::string_view unit) { return [unit](double value) { return formatQuantity(value, unit); }; };
    add("Share of time", [costs](const Totals &of) { return costs->shareOf(of); }, formatPercent);
    add("MACs", [](const Totals &of) { return of.macs.value_or(0); }, in(""));
    add("MACs a second", [](const Totals &of) { return of.macRate.value_or(0); }, in("/s"));
    add("Weight bytes", [](const Totals &of) { return of.weightBytes.value_or(0); }, in("B"));
    return colourings;
}

} // namespace layerline
