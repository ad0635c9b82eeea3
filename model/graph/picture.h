#pragma once

#include "model/graph/layout.h"

#include <memory>

namespace layerline {

// A graph as it was laid out, which may be a little older than the document's.
struct GraphPicture {
    NetworkId network{};
    std::shared_ptr<const Graph> graph;
    Folding folding;
    GraphLayout layout;

    LayoutBox boxOf(std::size_t node) const;
    std::optional<std::size_t> nodeOf(std::optional<LayerId> layer) const;
    // The first that reaches down to y.
    std::size_t firstNodeFrom(double y) const;
    std::optional<std::size_t> nodeAt(LayoutPoint point) const;
    const std::string &titleOf(std::size_t node) const;
    // The first of its layers, if they all have one backend.
    const Layer *backendOf(std::size_t node) const;
};

} // namespace layerline
