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
    for (const auto &[title, grouping] :
         {std::pair("Backend", Grouping::Backend), {"Precision", Grouping::Precision}}) {
        const auto groups = std::make_shared<std::vector<std::string_view>>();
        const auto groupOf = std::make_shared<std::vector<std::size_t>>();
        for (const Layer &layer : costs->graph().layers) {
            constexpr std::size_t mostGroups = 16;
            const std::string_view name = groupNameOf(layer, grouping);
            groupOf->push_back(std::ranges::find(*groups, name) - groups->begin());
            if (groupOf->back() == groups->size() && groups->size() < mostGroups)
                groups->push_back(name);
        }
        const auto valueOf = [costs, groups,
                              groupOf](std::span<const LayerId> layers) -> std::optional<GraphColouring::Value> {
            const auto groupAt = [&](LayerId id) {
                return raw(id) < groupOf->size() ? (*groupOf)[raw(id)] : groups->size();
            };
            const auto [lowest, highest] = std::ranges::minmax(layers | std::views::transform(groupAt));
            if (lowest != highest || lowest == groups->size())
                return std::nullopt;
            return GraphColouring::Value{0, std::string((*groups)[lowest]), lowest};
        };
        if (groups->size() > 1)
            colourings.push_back({.title = title, .valueOf = valueOf});
    }
    return colourings;
}

} // namespace layerline
