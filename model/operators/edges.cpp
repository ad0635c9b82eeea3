#include "model/operators/edges.h"

#include "model/operators/family.h"

#include <map>

namespace layerline {
namespace {

// A layer reads the nearest layers upstream of its node, through the nodes that never ran as layers. Returns which
// layers stand for a node.
std::vector<bool> addModelEdges(Graph &graph, const ModelFile &model, const Matching &matching)
{
    constexpr std::size_t mostSources = 64;
    std::vector<std::optional<LayerId>> layerOfNode(model.nodes.size());
    for (const LayerId id : graph.ids()) {
        const auto node = matching.nodes[raw(id)];
        // Of a node and the helpers that borrow its name, the one of its own kind.
        if (node && (!layerOfNode[*node] || Family(graph[id].type()) == Family(model.nodes[*node].operation.type)))
            layerOfNode[*node] = id;
    }
    std::vector<bool> isPlaced(graph.layers.size());
    std::vector<std::vector<LayerId>> sources(model.nodes.size()); // Of the nodes without a layer.
    for (std::size_t at = 0; at < model.nodes.size(); ++at) {
        std::vector<LayerId> inputs;
        for (const std::size_t producer : model.nodes[at].producers) {
            if (layerOfNode[producer])
                inputs.push_back(*layerOfNode[producer]);
            else
                inputs.insert(inputs.end(), sources[producer].begin(), sources[producer].end());
        }
        if (layerOfNode[at]) {
            graph.layers[raw(*layerOfNode[at])].inputs = std::move(inputs);

            isPlaced[raw(*layerOfNode[at])] = true;
        } else {
            std::ranges::sort(inputs);
            inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
            // Keeps the latest: a long run of nodes without layers must not cost its square.
            sources[at].assign(inputs.end() - std::min<std::ptrdiff_t>(std::ssize(inputs), mostSources), inputs.end());
        }
    }
    return isPlaced;
}

bool couldRead(const Layer &reader, const Layer &writer)
{
    return reader.operation && writer.operation && !reader.operation->inputs.empty() &&
           std::ranges::count(writer.operation->outputs, reader.operation->inputs[0]) > 0;
}

// `order` is that in which the layers of one graph or body ran.
void spliceIn(Graph &graph, std::span<const LayerId> order, std::size_t at, const std::vector<bool> &isPlaced)
{
    constexpr std::size_t reach = 32;
    Layer &layer = graph.layers[raw(order[at])];
    std::optional<LayerId> source;
    for (const LayerId earlier : order.first(at) | std::views::reverse | std::views::take(reach)) {
        const bool fits = couldRead(layer, graph[earlier]);
        if (fits || !source)
            source = earlier;
        if (fits)
            break;
    }
    if (source)
        layer.inputs = {*source};
    for (const LayerId later : order.subspan(at + 1) | std::views::take(reach)) {
        std::vector<LayerId> &inputs = graph.layers[raw(later)].inputs;
        if (const auto input = std::ranges::find(inputs, source); input != inputs.end()) {
            *input = order[at];
            return;
        }
    }
    // One without a node finds its own source.
    if (at + 1 < order.size() && isPlaced[raw(order[at + 1])])
        graph.layers[raw(order[at + 1])].inputs.push_back(order[at]);
}

} // namespace

void addEdges(Graph &graph, const ModelFile &model, const Matching &matching)
{
    const std::vector<bool> isPlaced = addModelEdges(graph, model, matching);
    graph.hasEdges = true;
    if (std::ranges::count(isPlaced, false) == 0)
        return;
    std::map<std::optional<LayerId>, std::vector<LayerId>> byParent;
    for (const LayerId id : graph.ids()) {
        // A constant reads nothing, and a partition is only a group.
        if (!isPlaced[raw(id)] &&
            (Family(graph[id].type()).isConstant() || (!graph.hasTimeline && graph[id].role == LayerRole::Container)))
            continue;
        byParent[graph[id].parent].push_back(id);
        graph.hasCertainEdges &= isPlaced[raw(id)];
    }
    // Averages do not stand in the order that they ran.
    if (!graph.hasTimeline)
        return;
    for (const std::vector<LayerId> &order : byParent | std::views::values) {
        for (std::size_t at = 0; at < order.size(); ++at) {
            if (!isPlaced[raw(order[at])])
                spliceIn(graph, order, at, isPlaced);
        }
    }
}

} // namespace layerline
