#pragma once

#include "decoder/formats/chrome/event.h"
#include "model/trace/trace_builder.h"

#include <absl/container/flat_hash_map.h>

namespace layerline::chrome {

constexpr std::string_view nodeSuffix = "_kernel_time";

// The nodes that an ONNX Runtime profile names, and the layers that they become. A name and an index can repeat in the
// bodies of different containers, so which layer an execution belongs to is known only once its parent is.
class OnnxNodes
{
public:
    // As the profile spells them.
    struct Shapes {
        StringId inputs{};
        StringId outputs{};

        bool operator==(const Shapes &) const = default;
    };
    struct Execution {
        std::uint32_t node = 0;
        Shapes shapes;
    };
    struct Node {
        Layer layer;
        StringId name{};
        bool isAsynchronous = false; // Its event times only the launch of its work.
        bool isEngine = false;       // Of TensorRT or MIGraphX, which wait for the GPU or not as their options say.
        bool decidesShapes = false;  // What follows it has shapes that depend on the data, or repeats as that decides.
    };
    struct Instance {
        LayerId layer{};
        SiteId site{};
        Shapes shapes; // Of its first execution.
        std::uint64_t executionsOfThose = 0;
    };

    OnnxNodes(TraceBuilder &builder, NetworkId network) : m_builder(builder), m_network(network) {}

    Execution read(const Event &event);
    const Node &operator[](const Execution &execution) const { return m_nodes[execution.node]; }
    // Its first input that is no scalar, as "1x3x224x224". Empty if it has none.
    std::string describeInput(const Execution &execution) const;
    bool hasFirstShapes(const Execution &execution) const { return m_nodes[execution.node].first == execution.shapes; }
    // Counts the execution for its layer, which is made on first use.
    Instance place(const Execution &execution, std::optional<LayerId> parent, std::uint64_t run);
    // For a profile without kernels, in which a copy from the GPU is mostly the wait for it.
    void markWaits();
    // Sets what only the whole profile tells.
    void finish();

private:
    // A node's layers under one parent: one, or of an anonymous node one for each time that it occurs in a run.
    struct Siblings {
        std::vector<LayerId> layers;
        std::uint64_t lastRun = 0;
        std::size_t occurrences = 0; // In that run.
    };
    struct NodeState : Node {
        bool isAnonymous = false; // It stands for all nodes of its type, which only their order tells apart.
        Shapes first;
        Shapes latest;
        std::vector<Attribute> sizes; // With the first shapes.
        Siblings outermost;
        std::uint32_t parentCount = 0;
    };

    void addNode(const Event &event, std::string_view name, std::string_view index);
    LayerId addLayer(const NodeState &node, Shapes shapes, std::optional<LayerId> parent, std::size_t occurrence);
    Operation operationWith(std::string_view type, Shapes shapes) const;
    void describeChangingShapes();
    void numberFunctionCalls();

    TraceBuilder &m_builder;
    NetworkId m_network;
    std::vector<NodeState> m_nodes;
    absl::flat_hash_map<std::string, std::uint32_t> m_nodesByKey;
    std::string m_key;
    absl::flat_hash_map<std::pair<std::uint32_t, LayerId>, Siblings> m_nested;
    std::vector<Instance> m_instances; // By layer.
    absl::flat_hash_map<std::tuple<LayerId, StringId, StringId>, std::uint64_t> m_executionsOfOtherShapes;
};

} // namespace layerline::chrome
