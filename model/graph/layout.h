#pragma once

#include "model/graph/folding.h"

#include <stop_token>

namespace layerline {

// Layout units are pixels at 100% zoom, with y growing downwards.
struct LayoutPoint {
    double x = 0;
    double y = 0;
};

struct LayoutBox {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    LayoutBox grown(double by) const { return {x - by, y - by, width + 2 * by, height + 2 * by}; }
    bool touches(LayoutBox other) const
    {
        return x <= other.x + other.width && other.x <= x + width && y <= other.y + other.height &&
               other.y <= y + height;
    }
};

struct LayoutEdge {
    std::size_t from = 0; // Positions in GraphLayout::nodes.
    std::size_t to = 0;
    // From the bottom of one node to the top of the other. Join the points by curves with vertical ends.
    std::vector<LayoutPoint> points;
    // An edge that is very long or runs backwards has just its two ends, to be drawn as short stubs.
    bool isStub = false;
};

struct LayoutNode : GraphNode {
    LayoutPoint topLeft;
};

struct GraphLayout {
    static constexpr double nodeWidth = 184;

    static constexpr std::size_t longestEdgeRows = 24;

    std::vector<LayoutNode> nodes;        // From top to bottom.
    std::vector<LayoutEdge> edges;        // By the y of their first point.
    std::vector<std::size_t> nodeOfLayer; // By LayerId.
    double width = 0;
    double height = 0;
    bool describesOperations = false; // Then a node has a line for its operator, output and precision.

    double nodeHeight() const { return describesOperations ? 52 : 38; }
    double rowPitch() const { return nodeHeight() + 22; }
};

// A layered drawing, top to bottom, in time linear in the graph's size. Cycles do no harm. A graph without edges is
// drawn as a chain. If it is stopped, the result should be thrown away.
GraphLayout layOutGraph(const Graph &graph, const Folding &folding = {}, const std::stop_token &stop = {});

} // namespace layerline
