#include "model/graph/picture.h"

namespace layerline {

LayoutBox GraphPicture::boxOf(std::size_t node) const
{
    const auto [x, y] = layout.nodes[node].topLeft;
    return {x, y, GraphLayout::nodeWidth, layout.nodeHeight()};
}

std::optional<std::size_t> GraphPicture::nodeOf(std::optional<LayerId> layer) const
{
    return layer && raw(*layer) < layout.nodeOfLayer.size() ? std::optional(layout.nodeOfLayer[raw(*layer)])
                                                            : std::nullopt;
}

std::size_t GraphPicture::firstNodeFrom(double y) const
{
    const auto top = [](const LayoutNode &node) { return node.topLeft.y; };
    return std::ranges::lower_bound(layout.nodes, y - layout.nodeHeight(), {}, top) - layout.nodes.begin();
}

std::optional<std::size_t> GraphPicture::nodeAt(LayoutPoint point) const
{
    for (std::size_t node = firstNodeFrom(point.y); node < layout.nodes.size() && boxOf(node).y <= point.y; ++node) {
        if (boxOf(node).touches({point.x, point.y}))
            return node;
    }
    return std::nullopt;
}

const std::string &GraphPicture::titleOf(std::size_t node) const
{
    const LayoutNode &found = layout.nodes[node];
    return found.group ? folding[*found.group].name : (*graph)[found.layers.front()].name;
}

const Layer *GraphPicture::backendOf(std::size_t node) const
{
    const std::vector<LayerId> &layers = layout.nodes[node].layers;
    const std::optional<std::string> &backend = (*graph)[layers.front()].backend;
    const bool isShared =
        std::ranges::all_of(layers, [&](LayerId layer) { return (*graph)[layer].backend == backend; });
    return backend && isShared ? &(*graph)[layers.front()] : nullptr;
}

} // namespace layerline
