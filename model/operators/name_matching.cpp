#include "model/operators/name_matching.h"

#include <absl/container/flat_hash_map.h>

#include <numeric>

namespace layerline::matching {
namespace {

bool areSurelyDifferentFamilies(const Family &left, const Family &right)
{
    // ONNX has one Conv for all of Arm NN's convolutions.
    const auto isPair = [](const Family &one, const Family &other) {
        return one.name() == "convolution" &&
               (other.name() == "depthwise convolution" || other.name() == "3D convolution");
    };
    return left != right && left.isKnown() && right.isKnown() && !isPair(left, right) && !isPair(right, left);
}

class NameMatcher
{
public:
    NameMatcher(const Graph &graph, const ModelFile &model, std::uint32_t subgraph)
        : m_graph(graph), m_model(model), m_subgraph(subgraph)
    {
        // Growing would hash every name again, in no order.
        m_byName.reserve(std::transform_reduce(model.nodes.begin(), model.nodes.end(), std::size_t{0}, std::plus(),
                                               [](const ModelNode &node) { return node.names.size(); }));
        for (std::size_t at = 0; at < model.nodes.size(); ++at) {
            if (at + ahead < model.nodes.size()) {
                for (const std::string &name : model.nodes[at + ahead].names)
                    m_byName.prefetch(name);
            }
            const ModelNode &node = model.nodes[at];
            if (node.kind == NodeKind::Operator)
                m_operators.push_back(at);
            const bool isEnd = node.kind == NodeKind::Input || node.kind == NodeKind::Output;
            for (const std::string &name : node.names)
                (isEnd ? m_endsByName : m_byName).emplace(name, at);
        }
    }

    Outcome match()
    {
        std::vector<bool> hasConsumer(m_graph.layers.size());
        for (const Layer &layer : m_graph.layers) {
            for (const LayerId input : layer.inputs)
                hasConsumer[raw(input)] = true;
        }
        Nodes nodes;
        for (const LayerId id : m_graph.ids()) {
            if (raw(id) + ahead < m_graph.layers.size())
                m_byName.prefetch(m_graph.layers[raw(id) + ahead].name);
            const Layer &layer = m_graph[id];
            // An output's name is also that of the operator which writes it.
            const bool isEnd = m_graph.hasEdges && (layer.inputs.empty() || !hasConsumer[raw(id)]);
            const auto end = isEnd ? m_endsByName.find(layer.name) : m_endsByName.end();
            const auto node = end != m_endsByName.end() ? end->second : find(layer);
            if (!node)
                return tl::unexpected(node.error());
            nodes.push_back(*node);
        }
        if (m_parsedSubgraph) {
            if (const auto missing = findWeightedWithoutLayer(nodes))
                return contradiction("its operator {} ({}) has no layer", missing->index, missing->operation.type);
        }
        return nodes;
    }

private:
    using Found = tl::expected<std::optional<std::size_t>, Refusal>;

    // A large model's table does not fit in the processor's cache, so its slots are asked for this much early.
    static constexpr std::size_t ahead = 8;

    Found find(const Layer &layer)
    {
        // The bodies of a model are not read, and their nodes can share names with its own.
        if (layer.parent)
            return std::nullopt;
        for (const std::string *name : {&layer.name, &layer.sourceName}) {
            if (const auto known = name->empty() ? m_byName.end() : m_byName.find(*name); known != m_byName.end())
                return checkNamed(layer, known->second);
        }
        return layer.place && layer.place->index ? findIndexed(layer, *layer.place) : std::nullopt;
    }

    Found checkNamed(const Layer &layer, std::size_t at) const
    {
        const Family family = familyOf(layer);
        // A convolution fused with what follows it can be named after the output of that.
        if (family.isWeighted() && !layer.sourceName.empty()) {
            constexpr int mostFused = 6;
            for (int hops = 0; !Family(m_model.nodes[at].operation.type).isWeighted(); ++hops) {
                if (hops == mostFused || m_model.nodes[at].producers.empty())
                    return std::nullopt;
                at = m_model.nodes[at].producers[0];
            }
        }
        const std::string &type = m_model.nodes[at].operation.type;
        if (!areSurelyDifferentFamilies(family, Family(type)))
            return at;
        if (!layer.sourceName.empty())
            return std::nullopt;
        return contradiction("{} is {} in the capture, but {} in the model", layer.name, layer.operation->type, type);
    }

    Found findIndexed(const Layer &layer, const ModelPlace &place)
    {
        const Family family(place.type);
        const auto known = std::ranges::equal_range(
            m_operators, std::pair(place.subgraph.value_or(m_subgraph), *place.index), {},
            [&](std::size_t at) { return std::pair(m_model.nodes[at].subgraph, m_model.nodes[at].index); });
        if (known.empty()) {
            if (family.isKnown())
                return contradiction("layer {} is operator {}, which the model does not have", layer.name,
                                     *place.index);
            return std::nullopt;
        }
        const std::size_t at = known.front();
        const std::string &type = m_model.nodes[at].operation.type;
        const bool hasActivation =
            at + 1 < m_model.nodes.size() && m_model.nodes[at + 1].kind == NodeKind::FusedActivation;
        if (family.isActivation() && hasActivation)
            return at + 1;
        if (family != Family(type) && (place.otherType.empty() || Family(place.otherType) != Family(type))) {
            // The runtime names its own helpers, a reshape say, after the operator that they serve.
            if (!family.isKnown() || (!family.isWeighted() && !Family(type).isKnown()))
                return std::nullopt;
            return contradiction("layer {} is operator {}, which in the model is {}", layer.name, *place.index, type);
        }
        if (place.subgraph)
            m_parsedSubgraph = place.subgraph;
        return at;
    }

    // The parser takes a whole subgraph, unlike the delegate.
    const ModelNode *findWeightedWithoutLayer(const Nodes &nodes) const
    {
        std::vector<bool> hasLayer(m_model.nodes.size());
        std::size_t lastUsed = 0;
        for (const auto node : nodes) {
            if (node) {
                hasLayer[*node] = true;
                lastUsed = std::max(lastUsed, *node);
            }
        }
        // A capture that was cut short lacks its last layers.
        for (std::size_t at = 0; at < lastUsed; ++at) {
            const ModelNode &node = m_model.nodes[at];
            if (!hasLayer[at] && node.subgraph == m_parsedSubgraph && Family(node.operation.type).isWeighted())
                return &node;
        }
        return nullptr;
    }

    const Graph &m_graph;
    const ModelFile &m_model;
    std::uint32_t m_subgraph;
    absl::flat_hash_map<std::string_view, std::size_t> m_byName;
    absl::flat_hash_map<std::string_view, std::size_t> m_endsByName;
    std::vector<std::size_t> m_operators; // Sorted by subgraph and index, as the model's nodes are.
    std::optional<std::uint32_t> m_parsedSubgraph;
};

} // namespace

Outcome matchByNames(const Graph &graph, const ModelFile &model, std::uint32_t subgraph)
{
    return NameMatcher(graph, model, subgraph).match();
}

} // namespace layerline::matching
