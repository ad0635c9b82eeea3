#include "model/operators/model_graph.h"

#include "model/operators/litert_names.h"
#include "model/operators/tensor_facts.h"
#include "model/trace/trace_builder.h"

#include <fmt/format.h>

#include <map>

namespace layerline {

TracePtr traceOfModel(const ModelFile &model)
{
    TraceBuilder builder;
    builder.setFormat("model");
    const ProcessId process = builder.addProcess({.name = model.name});
    if (model.clock || !model.builtLayers.empty()) {
        Capabilities shown = modelAlone;
        shown.hasEdges = model.hasEdges;
        const NetworkId network = builder.addNetwork({.process = process, .name = model.name}, shown);
        for (std::size_t node = 0; node < model.nodes.size(); ++node) {
            Layer layer = model.builtLayers[node];
            layer.reported.reset();
            layer.inputs = toVector(model.nodes[node].producers | std::views::transform(toId<LayerId>));
            builder.addLayer(network, std::move(layer));
        }
        if (model.clock)
            builder.addNote("This summary gives only the clock. Open the per-layer file that was written with it.");
        return builder.finish();
    }
    std::map<std::uint32_t, NetworkId> networks;
    std::vector<LayerId> layerOfNode;
    for (const ModelNode &node : model.nodes) {
        if (!networks.contains(node.subgraph) && networks.size() == maxNetworks) {
            builder.problems().report(problem::limit, std::nullopt,
                                      fmt::format("Only the first {} subgraphs are shown.", maxNetworks));
            break;
        }
        const NetworkId network = findOrAdd(networks, node.subgraph, [&] {
            return builder.addNetwork(
                {.process = process, .name = networks.empty() ? model.name : fmt::format("Subgraph {}", node.subgraph)},
                modelAlone);
        });
        if (node.kind == NodeKind::FusedActivation) {
            layerOfNode.push_back(layerOfNode.back());
            builder.edit(network, layerOfNode.back()).fused.push_back(node.operation.type);
            continue;
        }
        Layer layer{.operation = node.operation,
                    .role = node.kind == NodeKind::Operator ? LayerRole::Compute : LayerRole::Boundary};
        const std::string &name =
            node.operation.modelName.empty() && !node.names.empty() ? node.names.front() : node.operation.modelName;
        if (model.namesOperators && !name.empty()) {
            layer.name = name;
            layer.module = moduleOfPath(name);
        } else {
            nameLiteRtOperator(layer, name, node.operation.type, node.index);
        }
        for (const std::size_t producer : node.producers)
            layer.inputs.push_back(layerOfNode[producer]);
        deriveFromTensors(*layer.operation);
        layerOfNode.push_back(builder.addLayer(network, std::move(layer)));
    }
    return builder.finish();
}

} // namespace layerline
