#pragma once

#include "model/statistics/costs.h"

namespace layerline {

// A network's cost as a tree of groups, with layers as its leaves.
struct Breakdown {
    struct Node {
        std::string name;
        std::size_t parent = 0;
        std::vector<std::size_t> children; // The costliest first.
        std::vector<LayerId> layers;       // All below it, the costliest first.
        Totals totals;
    };

    std::vector<Node> nodes{1};           // The root comes first, and a node before its children.
    std::vector<std::size_t> leafOfLayer; // By LayerId.

    // With `sumsRepeats`, modules and layers whose names differ only in their numbers are one node.
    static Breakdown of(const Costs &costs, Grouping grouping, bool sumsRepeats);
};

} // namespace layerline
