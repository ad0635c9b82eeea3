#include "model/operators/matching.h"

#include "model/base/text.h"
#include "model/operators/name_matching.h"
#include "model/operators/order_matching.h"

namespace layerline {
namespace {

using namespace matching;

// Both shapes have channels, and the same number of axes.
bool isPadded(std::span<const std::int64_t> seen, std::span<const std::int64_t> known)
{
    constexpr std::int64_t largestBlock = 16;
    return seen[1] >= known[1] && seen[1] - known[1] < largestBlock &&
           std::ranges::equal(seen.subspan(2), known.subspan(2));
}

std::optional<Refusal> findContradiction(const Graph &graph, const ModelFile &model, const Nodes &nodes)
{
    // The operator that a node is, or is a part of.
    const auto owner = [&](std::size_t node) {
        return model.nodes[node].kind == NodeKind::FusedActivation ? node - 1 : node;
    };
    for (const LayerId id : graph.ids()) {
        if (!nodes[raw(id)])
            continue;
        const Layer &layer = graph[id];
        const ModelNode &node = model.nodes[*nodes[raw(id)]];
        // A quantiser's helpers borrow the names of the operators that they serve.
        const bool isHelper = !layer.sourceName.empty() && !familyOf(layer).isWeighted();
        if (layer.operation && !isHelper && areSurelyDifferent(layer.operation->outputs, node.operation.outputs) &&
            !(layer.operation->hasPaddedChannels &&
              isPadded(layer.operation->outputs[0].shape, node.operation.outputs[0].shape))) {
            return contradiction("{} gives {} in the capture, but {} in the model", layer.name,
                                 formatShape(layer.operation->outputs[0].shape),
                                 formatShape(node.operation.outputs[0].shape))
                .value();
        }
        // An operator that the runtime folded away stands between layers that the capture joins directly.
        const auto isDirect = [&](std::size_t producer) {
            return Family(model.nodes[owner(producer)].operation.type).isWeighted();
        };
        if (node.producers.empty() || !std::ranges::all_of(node.producers, isDirect))
            continue;
        for (const LayerId input : layer.inputs) {
            const auto from = nodes[raw(input)];
            const auto isFrom = [&](std::size_t producer) { return owner(producer) == owner(*from); };
            if (from && from != nodes[raw(id)] && model.nodes[*from].kind != NodeKind::Input &&
                std::ranges::none_of(node.producers, isFrom))
                return contradiction("{} reads {} in the capture, but not in the model", layer.name, graph[input].name)
                    .value();
        }
    }
    return std::nullopt;
}

std::size_t countOperators(const ModelFile &model, const Nodes &nodes)
{
    return std::ranges::count_if(nodes,
                                 [&](auto node) { return node && model.nodes[*node].kind == NodeKind::Operator; });
}

tl::expected<Matching, Refusal> matchIn(const Graph &graph, const ModelFile &model, std::uint32_t subgraph)
{
    MatchMethod method = MatchMethod::Names;
    Outcome nodes = matchByNames(graph, model, subgraph);

    if (nodes && graph.runsByDepth && countOperators(model, *nodes) == 0) {
        method = MatchMethod::Order;
        nodes = matchByOrder(graph, model);
    }
    if (!nodes)
        return tl::unexpected(nodes.error());

    const std::size_t matched = countOperators(model, *nodes);
    const std::size_t operators = std::ranges::count(model.nodes, NodeKind::Operator, &ModelNode::kind);
    const std::size_t layers = std::ranges::count_if(
        graph.layers, [](const Layer &layer) { return !layer.parent && !familyOf(layer).isIncidental(); });
    if (matched == 0)
        return contradiction("none of the capture's layers is named after one of its {}",
                             formatCount(operators, "operator"));
    // Optimisation merges operators and adds helpers, so both sides can have many that are left over; not most, though.
    if (matched * 3 < std::min(operators, layers))
        return contradiction("only {} of its {} are among the capture's layers", matched,
                             formatCount(operators, "operator"));
    if (const auto refusal = findContradiction(graph, model, *nodes))
        return tl::unexpected(*refusal);
    if (graph.runsByDepth)
        matchSoleEnds(graph, model, *nodes);
    return Matching{method, std::move(*nodes)};
}

} // namespace

tl::expected<Matching, Refusal> matchLayers(const Graph &graph, const ModelFile &model)
{
    constexpr std::uint32_t mostTried = 256;
    auto inFirst = matchIn(graph, model, 0);
    // A delegate's layers tell their operators but not their subgraph, which may be the body of a loop.
    const auto lacksSubgraph = [](const Layer &layer) { return layer.place && !layer.place->subgraph; };
    if (inFirst || model.nodes.empty() || std::ranges::none_of(graph.layers, lacksSubgraph))
        return inFirst;
    for (std::uint32_t subgraph = 1; subgraph <= std::min(model.nodes.back().subgraph, mostTried); ++subgraph) {
        if (auto matching = matchIn(graph, model, subgraph))
            return matching;
    }
    return inFirst;
}

} // namespace layerline
