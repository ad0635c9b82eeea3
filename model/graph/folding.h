#pragma once

#include "model/trace/network.h"

namespace layerline {

enum class GroupId : std::uint32_t {};

// Layers that can be drawn as one node: a container with its parts, a name scope, or a block of the graph and its
// repeats.
struct LayerGroup {
    std::string name;
    std::optional<GroupId> parent; // Always an earlier group.
    std::size_t layerCount = 0;
    bool isFolded = false;
};

struct Folding {
    std::vector<LayerGroup> groups;
    std::vector<std::optional<GroupId>> groupOfLayer; // The innermost; empty if there are no groups.

    // The groups of a graph. They start folded in a graph too large to read otherwise.
    static Folding of(const Graph &graph);

    LayerGroup &operator[](GroupId id) { return groups[raw(id)]; }
    const LayerGroup &operator[](GroupId id) const { return groups[raw(id)]; }
    std::optional<GroupId> groupOf(LayerId layer) const;
    // The outermost folded group that hides the layer.
    std::optional<GroupId> foldOver(LayerId layer) const;
    void reveal(LayerId layer);
    void foldAll(bool isFolded);
};

// One layer, or all those of a folded group.
struct GraphNode {
    std::vector<LayerId> layers;
    std::optional<GroupId> group;
};

} // namespace layerline
