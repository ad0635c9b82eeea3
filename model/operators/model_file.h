#pragma once

#include "model/trace/network.h"

namespace layerline {

enum class NodeKind : std::uint8_t {
    Input,
    Operator,
    FusedActivation, // A part of the operator before it, which a runtime may still run as a layer of its own.
    Output,
};

struct ModelNode {
    NodeKind kind = NodeKind::Operator;
    Operation operation;
    std::vector<std::string> names; // All that a runtime might call it: its own name, and its output's.
    std::uint32_t subgraph = 0;
    std::uint32_t index = 0;            // Among the operators of its subgraph.
    std::vector<std::size_t> producers; // Nodes before this one, in slot order. Weights have none.
};

// The processor that a compiler's estimate is for.
struct EstimatedClock {
    double hertz = 0;
    double totalCycles = 0; // Of the compilation that it comes from.
};

// What a .tflite or .onnx file says that a network computes, or the file that a runtime writes beside its profile.
struct ModelFile {
    std::string name;             // The file's, without its folder.
    std::vector<ModelNode> nodes; // Operators stand in the order of their subgraph and index.
    bool namesOperators = false;  // Otherwise an operator is known only by the tensor that it writes.
    bool hasEdges = true;

    std::vector<Layer> builtLayers; // By node, if this is the graph that a runtime built. Those that ran have a cost.
    std::vector<std::size_t> runOrder;   // Of those.
    bool hasCoarseTypes = false;         // Those of its profile say more.
    std::optional<EstimatedClock> clock; // Then it has no nodes.
};

} // namespace layerline
