#include "model/operators/matching.h"

#include "model/operators/family.h"
#include "model/operators/macs.h"
#include "model/parsing.h"
#include "model/text.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <map>
#include <numeric>

namespace layerline {
namespace {

using Nodes = std::vector<std::optional<std::size_t>>;
using Outcome = tl::expected<Nodes, Refusal>;

template <typename... Arguments>
tl::unexpected<Refusal> contradiction(fmt::format_string<Arguments...> format, Arguments &&...arguments)
{
    return tl::unexpected(Refusal{fmt::format(format, std::forward<Arguments>(arguments)...)});
}

Family familyOf(const Layer &layer)
{
    return Family(layer.operation ? layer.operation->type : "");
}

bool areSurelyDifferent(const Family &left, const Family &right)
{
    // ONNX has one Conv for both of Arm NN's convolutions.
    const auto isPair = [](const Family &one, const Family &other) {
        return one.name() == "convolution" && other.name() == "depthwise convolution";
    };
    return left != right && left.isKnown() && right.isKnown() && !isPair(left, right) && !isPair(right, left);
}

// A runtime may change the batch and the order of the axes.
bool areSurelyDifferent(std::span<const TensorInfo> left, std::span<const TensorInfo> right)
{
    if (left.empty() || right.empty() || left[0].shape.size() != right[0].shape.size() || left[0].shape.size() < 2)
        return false;
    const auto leftCount = elementCount(std::span(left[0].shape).subspan(1));
    const auto rightCount = elementCount(std::span(right[0].shape).subspan(1));
    return leftCount && rightCount && leftCount != rightCount;
}

// ONNX Runtime's blocked layout rounds the channels up. Both shapes have them, and the same number of axes.
bool isPadded(std::span<const std::int64_t> seen, std::span<const std::int64_t> known)
{
    constexpr std::int64_t largestBlock = 16;
    return seen[1] >= known[1] && seen[1] - known[1] < largestBlock &&
           std::ranges::equal(seen.subspan(2), known.subspan(2));
}

// A name such as "Conv2D:0:4:RELU" from Arm NN's TFLite parser, or "Convolution2d:4" from its delegate.
struct IndexedName {
    std::string_view type;
    std::optional<std::uint32_t> subgraph;
    std::uint32_t index = 0;
    std::string_view suffix;

    static std::optional<IndexedName> parse(std::string_view name)
    {
        IndexedName parsed{.type = name.substr(0, name.find(':'))};
        int numbers = 0;
        for (name.remove_prefix(parsed.type.size()); !name.empty();) {
            const std::string_view part = name.substr(1, name.find(':', 1) - 1);
            name.remove_prefix(1 + part.size());
            const auto number = parseNumber<std::uint32_t>(part);
            if (!number) {
                parsed.suffix = numbers > 0 ? part : "";
            } else if (++numbers <= 2) {
                parsed.subgraph = numbers == 2 ? std::optional(parsed.index) : std::nullopt;
                parsed.index = *number;
            }
        }
        return numbers == 1 || numbers == 2 ? std::optional(parsed) : std::nullopt;
    }
};

// Runtimes name a layer that they made of several after the one that does the work.
std::string_view originalName(std::string_view name)
{
    constexpr std::string_view into = "-into-";
    if (const std::size_t at = name.rfind(into); at != std::string_view::npos)
        name.remove_prefix(at + into.size());
    for (const std::string_view prefix : {"fused ", "fused_"}) {
        if (name.starts_with(prefix))
            name.remove_prefix(prefix.size());
    }
    name = name.substr(0, name.rfind("_token_"));
    if (name.ends_with("Fusion") || name.ends_with("Fusion/"))
        name = name.substr(0, name.rfind('/', name.size() - 2));
    for (const std::string_view suffix : {"_nchwc", "_quant"}) {
        if (name.ends_with(suffix))
            name.remove_suffix(suffix.size());
    }
    return name;
}

class NameMatcher
{
public:
    NameMatcher(const Graph &graph, const ModelFile &model) : m_graph(graph), m_model(model)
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
            const bool isEnd = m_graph.kind == GraphKind::DataFlow && (layer.inputs.empty() || !hasConsumer[raw(id)]);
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
        const std::string_view original = originalName(layer.name);
        for (const std::string_view name : {std::string_view(layer.name), original}) {
            if (const auto known = m_byName.find(name); known != m_byName.end())
                return checkNamed(layer, known->second);
        }
        const auto indexed = IndexedName::parse(original);
        return indexed ? findIndexed(layer, *indexed) : std::nullopt;
    }

    Found checkNamed(const Layer &layer, std::size_t at) const
    {
        const Family family = familyOf(layer);
        // A convolution fused with what follows it can be named after the output of that.
        if (family.isWeighted() && originalName(layer.name) != layer.name) {
            constexpr int mostFused = 6;
            for (int hops = 0; !Family(m_model.nodes[at].operation.type).isWeighted(); ++hops) {
                if (hops == mostFused || m_model.nodes[at].producers.empty())
                    return std::nullopt;
                at = m_model.nodes[at].producers[0];
            }
        }
        const std::string &type = m_model.nodes[at].operation.type;
        if (!areSurelyDifferent(family, Family(type)))
            return at;
        if (originalName(layer.name) != layer.name)
            return std::nullopt;
        return contradiction("{} is {} in the capture, but {} in the model", layer.name, layer.operation->type, type);
    }

    Found findIndexed(const Layer &layer, const IndexedName &name)
    {
        const Family family(name.type);
        const auto known = std::ranges::equal_range(
            m_operators, std::pair(name.subgraph.value_or(0), name.index), {},
            [&](std::size_t at) { return std::pair(m_model.nodes[at].subgraph, m_model.nodes[at].index); });
        if (known.empty()) {
            if (family.isKnown())
                return contradiction("layer {} is operator {}, which the model does not have", layer.name, name.index);
            return std::nullopt;
        }
        const std::size_t at = known.front();
        const std::string &type = m_model.nodes[at].operation.type;
        const bool hasActivation =
            at + 1 < m_model.nodes.size() && m_model.nodes[at + 1].kind == NodeKind::FusedActivation;
        if (family.isActivation() && hasActivation)
            return at + 1;
        if (family != Family(type)) {
            // The runtime names its own helpers, a reshape say, after the operator that they serve.
            if (!family.isKnown() || (!family.isWeighted() && !Family(type).isKnown()))
                return std::nullopt;
            return contradiction("layer {} is operator {}, which in the model is {}", layer.name, name.index, type);
        }
        if (name.subgraph)
            m_parsedSubgraph = name.subgraph;
        if (name.suffix.empty())
            return at;
        if (!Family(name.suffix).isActivation())
            return std::nullopt;
        if (!hasActivation)
            return contradiction("layer {} is an activation that operator {} does not have", layer.name, name.index);
        return at + 1;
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
    absl::flat_hash_map<std::string_view, std::size_t> m_byName;
    absl::flat_hash_map<std::string_view, std::size_t> m_endsByName;
    std::vector<std::size_t> m_operators;
    std::optional<std::uint32_t> m_parsedSubgraph;
};

// For a profile whose layers have only types. Arm NN runs layers by their longest distance from an input, and those at
// one distance in the order they were made: so the n-th layer of a family is the n-th such node in that order.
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
                               return layer.backend.value_or("CpuRef") == "CpuRef";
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
        const std::optional<Operation> &seen = m_graph.layers[layer].operation;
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

// A profile's first and last copies are the network's inputs and outputs. Which is which it does not say.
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
        const bool isHelper = originalName(layer.name) != layer.name && !familyOf(layer).isWeighted();
        if (layer.operation && !isHelper && areSurelyDifferent(layer.operation->outputs, node.operation.outputs) &&
            !(layer.name.ends_with("_nchwc") &&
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

} // namespace

tl::expected<Matching, Refusal> matchLayers(const Graph &graph, const ModelFile &model)
{
    MatchMethod method = MatchMethod::Names;
    Outcome nodes = NameMatcher(graph, model).match();
    // Only Arm NN's order is known, and only its profiler gives a workload for a name.
    const auto isWorkload = [](const Layer &layer) {
        return std::ranges::count(layer.attributes, "workload", &Attribute::key) > 0;
    };
    const bool isProfile = graph.kind == GraphKind::ExecutionOrder && std::ranges::all_of(graph.layers, isWorkload);
    if (nodes && isProfile && countOperators(model, *nodes) == 0) {
        method = MatchMethod::Order;
        nodes = OrderMatcher(graph, model).match();
    }
    if (!nodes)
        return tl::unexpected(nodes.error());

    const std::size_t matched = countOperators(model, *nodes);
    const std::size_t operators = std::ranges::count(model.nodes, NodeKind::Operator, &ModelNode::kind);
    const std::size_t layers =
        std::ranges::count_if(graph.layers, [](const Layer &layer) { return !familyOf(layer).isIncidental(); });
    if (matched == 0)
        return contradiction("none of the capture's layers is named after one of its {}",
                             formatCount(operators, "operator"));
    // Optimisation merges operators and adds helpers, so both sides can have many that are left over; not most, though.
    if (matched * 3 < std::min(operators, layers))
        return contradiction("only {} of its {} are among the capture's layers", matched,
                             formatCount(operators, "operator"));
    if (const auto refusal = findContradiction(graph, model, *nodes))
        return tl::unexpected(*refusal);
    if (isProfile)
        matchSoleEnds(graph, model, *nodes);
    return Matching{method, std::move(*nodes)};
}

} // namespace layerline
