#include "model/operators/companions.h"

#include "model/base/text.h"
#include "model/graph/structure.h"
#include "model/operators/match_terms.h"

#include <absl/container/flat_hash_map.h>

#include <set>

namespace layerline {
namespace {

using matching::Nodes;

// The start of a name fits several layers. If as many ran in the profile as in the graph, their order tells them apart.
Nodes findBuiltLayers(const Graph &graph, const ModelFile &model)
{
    absl::flat_hash_map<std::string, std::vector<std::size_t>> inProfile;
    std::set<std::size_t> cutLengths;
    for (const LayerId id : graph.ids()) {
        inProfile[graph[id].name].push_back(raw(id));
        if (graph[id].isNameCut)
            cutLengths.insert(graph[id].name.size() - Layer::cutMark.size());
    }
    constexpr std::size_t mostLengths = 4;
    absl::flat_hash_map<std::string, std::vector<std::size_t>> inModel;
    for (const std::size_t node : model.runOrder) {
        const Layer &built = model.builtLayers[node];
        const bool isWhole = inProfile.contains(built.name);
        if (isWhole)
            inModel[built.name].push_back(node);
        for (const std::size_t length : cutLengths | std::views::take(!isWhole && built.reported ? mostLengths : 0))
            inModel[built.name.substr(0, length).append(Layer::cutMark)].push_back(node);
    }
    Nodes nodes(graph.layers.size());
    for (const auto &[name, layers] : inProfile) {
        const std::vector<std::size_t> *found = findIn(inModel, name);
        for (std::size_t at = 0; found && found->size() == layers.size() && at < layers.size(); ++at)
            nodes[layers[at]] = (*found)[at];
    }
    return nodes;
}

void take(Layer &layer, const Layer &built, bool keepsType)
{
    layer.name = built.name;
    layer.module = built.module;
    layer.sourceName = built.sourceName;
    layer.isNameCut = false;
    if (!built.operation)
        return;
    const std::string type(keepsType && !layer.type().ends_with(Layer::cutMark) ? layer.type() : built.type());
    layer.operation = built.operation;
    layer.operation->type = type;
    layer.role = built.role;
    layer.fused = built.fused;
    if (built.backend)
        std::tie(layer.backend, layer.backendClass) = std::tie(built.backend, built.backendClass);
    const auto isKnown = [&](const Attribute &attribute) {
        return std::ranges::count(built.attributes, attribute.key, &Attribute::key) > 0;
    };
    std::erase_if(layer.attributes, isKnown);
    layer.attributes.insert(layer.attributes.end(), built.attributes.begin(), built.attributes.end());
}

} // namespace

ModelFile modelOfBuiltGraph(Graph built)
{
    ModelFile model{.namesOperators = true, .hasEdges = built.hasEdges};
    std::vector<std::optional<std::size_t>> nodeOfLayer(built.layers.size());
    for (const LayerId id : topologicalOrder(built)) {
        Layer &layer = built.layers[raw(id)];
        nodeOfLayer[raw(id)] = model.nodes.size();
        ModelNode &node = model.nodes.emplace_back(ModelNode{.operation = {.type = std::string(layer.type())}});
        for (const LayerId input : std::exchange(layer.inputs, {}))
            node.producers.push_back(*nodeOfLayer[raw(input)]);
        model.builtLayers.push_back(std::move(layer));
    }
    for (const std::optional<std::size_t> node : nodeOfLayer) {
        if (node)
            model.runOrder.push_back(*node);
    }
    return model;
}

tl::expected<Matching, Refusal> takeBuiltLayers(Graph &graph, const ModelFile &model)
{
    Nodes nodes = graph.hasTimeline ? Nodes() : findBuiltLayers(graph, model);
    const auto matched =
        static_cast<std::size_t>(std::ranges::count_if(nodes, [](auto node) { return node.has_value(); }));
    if (matched * 3 < graph.layers.size())
        return matching::contradiction("only {} of the profile's {} are in it", matched,
                                       formatCount(graph.layers.size(), "layer"));
    for (const LayerId id : graph.ids()) {
        if (nodes[raw(id)])
            take(graph.layers[raw(id)], model.builtLayers[*nodes[raw(id)]], model.hasCoarseTypes);
    }
    return Matching{MatchMethod::Names, std::move(nodes)};
}

void applyClock(Graph &graph, double hertz)
{
    for (Layer &layer : graph.layers) {
        if (layer.reported) {
            layer.reported->cycles = layer.reported->cycles.value_or(layer.reported->mean);
            layer.reported->mean = *layer.reported->cycles * 1e9 / hertz;
        }
    }
    graph.costUnit = CostUnit::Time;
}

} // namespace layerline
