#pragma once

#include "model/graph/layout.h"
#include "model/statistics/costs.h"

#include <functional>

namespace layerline {

// What the graph's nodes are filled by.
struct GraphColouring {
    struct Value {
        double level = 0; // For the palette's heat, or for its change if the colouring diverges.
        std::string label;
        std::optional<std::size_t> category; // In place of the level, for a colouring without a scale.
    };

    std::string title;
    std::string lowLabel;
    std::string highLabel;
    bool diverges = false;
    // Of one layer, or of all in a folded node. Empty where there is nothing to say.
    std::function<std::optional<Value>(std::span<const LayerId>)> valueOf;
};

// By share of time, by what a model file adds, and by backend or precision: those of them for which some node has a
// value.
std::vector<GraphColouring> colouringsOf(const CostsPtr &costs, std::span<const LayoutNode> nodes);

} // namespace layerline
