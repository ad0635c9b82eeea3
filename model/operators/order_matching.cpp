#include "model/operators/order_matching.h"

#include "model/base/text.h"

#include <map>

namespace layerline::matching {
namespace {

class OrderMatcher
{
public:
    OrderMatcher(const Graph &graph, const ModelFile &model)
        : m_graph(graph), m_model(model), m_nodes(graph.layers.size()), m_depths(model.nodes.size())
    {
        for (const LayerId id : graph.ids())
            m_groups[familyOf(graph[id])].layers.push_back(raw(id));
        const Family activation("Activation");
        const auto isOwnActivation = [&](const ModelNode &node) {
            return node.kind == NodeKind::Operator && Family(node.operation.type) == activation;
        };
        const bool runsFusedActivations =
            std::ssize(m_groups[activation].layers) > std::ranges::count_if(model.nodes, isOwnActivation);
        // A backend that fuses makes its layers anew, in an order of its own.
        m_areTiesOrdered = runsFusedActivations || std::ranges::all_of(graph.layers, [](const Layer &layer) {
                               return !layer.backend || layer.backendClass == BackendClass::Reference;
                           });
        for (std::size_t at = 0; at < model.nodes.size(); ++at) {
            const ModelNode &node = model.nodes[at];
            const bool runs =
                node.kind == NodeKind::Operator || (node.kind == NodeKind::FusedActivation && runsFusedActivations);
            for (const std::size_t producer : node.producers)
                m_depths[at] = std::max(m_depths[at], m_depths[producer] + (runs ? 1 : 0));
            if (runs && node.subgraph == 0)
                m_groups[Family(node.operation.type)].nodes.push_back(at);
        }
    }

    Outcome match()
    {
        for (auto &[family, group] : m_groups) {
            if (group.layers.size() == group.nodes.size()) {
                matchGroup(group);
            } else if (family.isWeighted()) {
                return contradiction("the capture has {}, and the model {}",
                                     formatCount(group.layers.size(), family.name() + " layer"), group.nodes.size());
            }
        }
        std::vector<std::optional<std::size_t>> layerOfNode(m_model.nodes.size());
        for (std::size_t layer = 0; layer < m_nodes.size(); ++layer) {
            if (m_nodes[layer])
                layerOfNode[*m_nodes[layer]] = layer;
        }
        // The last layer that each node has to wait for.
        std::vector<std::size_t> readyAfter(m_model.nodes.size());
        for (std::size_t at = 0; at < m_model.nodes.size(); ++at) {
            for (const std::size_t producer : m_model.nodes[at].producers)
                readyAfter[at] = std::max({readyAfter[at], readyAfter[producer], layerOfNode[producer].value_or(0)});
            if (layerOfNode[at] && *layerOfNode[at] < readyAfter[at]) {
                return contradiction("{} ran before {}, whose result it would need",
                                     m_graph.layers[*layerOfNode[at]].name, m_graph.layers[readyAfter[at]].name);
            }
        }
        return m_nodes;
    }

private:
    struct Group {
        std::vector<std::size_t> layers;
        std::vector<std::size_t> nodes;
    };

    void matchGroup(Group &group)
    {
        std::ranges::stable_sort(group.nodes, {}, [&](std::size_t node) { return m_depths[node]; });
        for (std::size_t first = 0, end = 0; first < group.nodes.size(); first = end) {
            while (end < group.nodes.size() && m_depths[group.nodes[end]] == m_depths[group.nodes[first]])
                ++end;
            const auto tied = std::span(group.nodes).subspan(first, end - first);
            for (std::size_t at = first; at < end; ++at) {
                const std::size_t layer = group.layers[at];
                m_nodes[layer] = m_areTiesOrdered || tied.size() == 1 ? group.nodes[at] : byShapes(layer, tied);
            }
        }
    }

    std::optional<std::size_t> byShapes(std::size_t layer, std::span<const std::size_t> candidates) const
    {
        constexpr std::size_t mostCandidates = 64;
        const Boxed<Operation> &seen = m_graph.layers[layer].operation;
        if (!seen || seen->outputs.empty() || candidates.size() > mostCandidates)
            return std::nullopt;
        const auto fits = [&](std::size_t node) {
            const Operation &known = m_model.nodes[node].operation;
            const auto weights = [](const Operation &each) {
                return each.inputs.size() > 1 ? elementCount(each.inputs[1].shape) : std::nullopt;
            };
            return !areSurelyDifferent(seen->outputs, known.outputs) &&
                   !areSurelyDifferent(seen->inputs, known.inputs) &&
                   (!weights(*seen) || weights(*seen) == weights(known));
        };
        if (std::ranges::count_if(candidates, fits) != 1)
            return std::nullopt;
        return *std::ranges::find_if(candidates, fits);
    }

    const Graph &m_graph;
    const ModelFile &m_model;
    Nodes m_nodes;
    std::vector<std::size_t> m_depths;
    std::map<Family, Group> m_groups;
    bool m_areTiesOrdered = false;
};

} // namespace

Outcome matchByOrder(const Graph &graph, const ModelFile &model)
{
    return OrderMatcher(graph, model).match();
}

void matchSoleEnds(const Graph &graph, const ModelFile &model, Nodes &nodes)
{
    const auto matchEnd = [&](auto layers, NodeKind kind) {
        const auto isEnd = [&](const ModelNode &node) { return node.kind == kind && node.subgraph == 0; };
        const auto isCopy = [&](LayerId id) { return familyOf(graph[id]).isCopy() && !graph[id].backend; };
        if (std::ranges::count_if(model.nodes, isEnd) == 1 &&
            std::ranges::find_if_not(layers, isCopy) - layers.begin() == 1)
            nodes[raw(*layers.begin())] = std::ranges::find_if(model.nodes, isEnd) - model.nodes.begin();
    };
    matchEnd(graph.ids(), NodeKind::Input);
    matchEnd(graph.ids() | std::views::reverse, NodeKind::Output);
}

} // namespace layerline::matching
