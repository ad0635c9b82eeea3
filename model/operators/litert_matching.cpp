#include "model/operators/litert_matching.h"

#include "model/base/text.h"
#include "model/operators/litert_names.h"
#include "model/operators/match_terms.h"

#include <absl/container/flat_hash_map.h>

#include <map>

namespace layerline {
namespace {

double callsOf(const Layer &layer)
{
    return layer.reported ? layer.reported->calls : 1;
}

using namespace matching;
using PlaceKind = ModelPlace::Kind;

// Operators are known here by their index in the subgraph.
class RowMatcher
{
public:
    RowMatcher(Graph &graph, std::optional<std::uint32_t> partitions, const ModelFile &model)
        : m_graph(graph), m_partitionCount(partitions), m_model(model), m_nodes(graph.layers.size())
    {
        std::optional<std::uint32_t> subgraph;
        for (const LayerId id : graph.ids()) {
            if (const Boxed<ModelPlace> &place = graph[id].place) {
                subgraph = place->subgraph;
                m_rows[place->kind].push_back(id);
            }
        }
        for (std::size_t at = 0; at < model.nodes.size(); ++at) {
            if (model.nodes[at].kind != NodeKind::Operator || model.nodes[at].subgraph != subgraph)
                continue;
            for (const std::string &name : model.nodes[at].names) {
                if (const auto [entry, isNew] = m_writers.try_emplace(name, m_operators.size()); !isNew)
                    entry->second.reset();
            }
            m_operators.push_back({.node = at});
        }
    }

    Outcome match()
    {
        const Step done = matchOperators().and_then([&] { return fillPartitionRows(); }).and_then([&] {
            findOtherPartitions();
            return matchKernels();
        });
        if (!done)
            return tl::unexpected(done.error());
        for (const Operator &each : m_operators) {
            if (each.layer || !each.partition)
                continue;
            const ModelNode &node = m_model.nodes[each.node];
            append(m_graph[*each.partition], each.node);
            nameLiteRtOperator(m_graph.layers.back(), node.operation.modelName, node.operation.type, node.index);
            m_graph.layers.back().parent = each.partition;
        }
        if (std::ranges::none_of(m_nodes, [](auto node) { return node.has_value(); }))
            return contradiction("no row of the profile tells which of its operators it is");
        return std::move(m_nodes);
    }

private:
    using Step = tl::expected<void, Refusal>;

    struct Operator {
        std::size_t node = 0;
        std::optional<LayerId> layer;
        std::optional<LayerId> partition;
    };

    const ModelNode &nodeOf(std::size_t index) const { return m_model.nodes[m_operators[index].node]; }
    bool isFree(std::size_t index) const { return !m_operators[index].layer && !m_operators[index].partition; }

    auto producersOf(std::size_t index) const
    {
        // A fused activation has the index of its operator.
        return nodeOf(index).producers |
               std::views::filter([this](std::size_t node) { return m_model.nodes[node].kind != NodeKind::Input; }) |
               std::views::transform([this](std::size_t node) -> std::size_t { return m_model.nodes[node].index; });
    }

    void pair(LayerId layer, std::size_t index)
    {
        m_operators[index].layer = layer;
        m_nodes[raw(layer)] = m_operators[index].node;
    }

    // A layer on the backend of another.
    LayerId append(const Layer &like, std::optional<std::size_t> node)
    {
        m_graph.layers.push_back(Layer{.backend = like.backend, .backendClass = like.backendClass});
        m_nodes.push_back(node);
        return toId<LayerId>(m_nodes.size() - 1);
    }

    // The first releases give no index.
    std::optional<std::size_t> indexOf(const ModelPlace &place) const
    {
        if (place.index)
            return *place.index;
        const auto writer = place.outputs.empty() ? m_writers.end() : m_writers.find(place.outputs[0]);
        if (writer == m_writers.end())
            return std::nullopt;
        return writer->second;
    }

    Step matchOperators()
    {
        for (const LayerId id : m_rows[PlaceKind::Operator]) {
            const Layer &layer = m_graph[id];
            const ModelPlace &place = *layer.place;
            const std::optional<std::size_t> index = indexOf(place);
            if (!index)
                continue;
            if (*index >= m_operators.size())
                return contradiction("{} is operator {}, which the model does not have", layer.name, *index);
            const ModelNode &node = nodeOf(*index);
            if (node.operation.type != place.type && !node.operation.type.starts_with("BUILTIN_")) {
                return contradiction("{} is operator {}, {}, which in the model is {}", layer.name, *index, place.type,
                                     node.operation.type);
            }
            // A comma parts the names in a row, also one that is within a name.
            if (!place.outputs.empty() && !node.names.empty() && !node.names[0].starts_with(place.outputs[0])) {
                return contradiction("operator {} writes {} in the capture, but {} in the model", *index,
                                     shortened(place.outputs[0], 60), shortened(node.names[0], 60));
            }
            pair(id, *index);
        }
        return {};
    }

    // A partition lists each of its tensors that is read elsewhere, so it is all that leads to those, back to the
    // outputs of other rows.
    Step fillPartitionRows()
    {
        std::vector<std::pair<LayerId, std::size_t>> pending;
        std::optional<std::size_t> firstIndex;
        for (const LayerId id : m_rows[PlaceKind::Partition]) {
            const ModelPlace &place = *m_graph[id].place;
            if (place.index)
                firstIndex = std::min<std::size_t>(firstIndex.value_or(*place.index), *place.index);
            const std::size_t known = pending.size();
            bool isNamed = place.outputs.empty() || m_writers.empty();
            for (const std::string &output : place.outputs) {
                const auto writer = m_writers.find(output);
                isNamed |= writer != m_writers.end();
                if (writer != m_writers.end() && writer->second && isFree(*writer->second)) {
                    m_operators[*writer->second].partition = id;
                    pending.emplace_back(id, *writer->second);
                }
            }
            if (!isNamed) {
                return contradiction("{} writes {}, which no operator of the model does", m_graph[id].name,
                                     shortened(place.outputs[0], 60));
            }
            if (pending.size() == known)
                m_emptyRows.push_back(id);
        }
        // The first delegate's first node follows the model's last.
        const bool hasAllNodes = m_partitionCount && !hasRowlessKernels();
        if (firstIndex && (*firstIndex < m_operators.size() || (hasAllNodes && *firstIndex > m_operators.size())))
            return contradiction("the capture's model has {}, and this one {}", formatCount(*firstIndex, "operator"),
                                 m_operators.size());
        while (!pending.empty()) {
            const auto [partition, index] = pending.back();
            pending.pop_back();
            for (const std::size_t producer : producersOf(index)) {
                if (isFree(producer)) {
                    m_operators[producer].partition = partition;
                    pending.emplace_back(partition, producer);
                }
            }
        }
        return {};
    }

    bool hasRowlessKernels()
    {
        return std::ranges::any_of(m_rows[PlaceKind::Kernel], [&](LayerId id) { return !m_graph[id].parent; });
    }

    // LiteRT takes turns: all the delegate's operators that are ready or become so, then all the others, and so on.
    // The turn of the first operator comes first.
    std::vector<std::vector<std::size_t>> splitFreeOperators() const
    {
        std::vector<std::size_t> turns(m_operators.size());
        std::map<std::size_t, std::vector<std::size_t>> byTurn;
        for (std::size_t index = 0; index < m_operators.size(); ++index) {
            turns[index] = isFree(index) == isFree(0) ? 0 : 1;
            for (const std::size_t producer : producersOf(index))
                turns[index] = std::max(turns[index], turns[producer] + (isFree(producer) == isFree(index) ? 0 : 1));
            if (isFree(index))
                byTurn[turns[index]].push_back(index);
        }
        return toVector(byTurn | std::views::values);
    }

    // Those without a row, or whose row names no tensor. They are told apart only if their number is the profile's.
    void findOtherPartitions()
    {
        auto pieces = splitFreeOperators();
        std::vector<LayerId> partitions = m_emptyRows;
        std::ranges::sort(partitions, {}, [&](LayerId id) { return m_graph[id].place->index; });
        if (hasRowlessKernels()) {
            const auto kernels = toVector(m_rows[PlaceKind::Kernel] |
                                          std::views::filter([&](LayerId id) { return !m_graph[id].parent; }));
            const Layer first = m_graph[kernels[0]];
            const bool isOneDelegate = partitions.empty() && std::ranges::all_of(kernels, [&](LayerId id) {
                                           return m_graph[id].backend == first.backend;
                                       });
            const std::size_t rows = std::ranges::count_if(
                m_rows[PlaceKind::Partition], [&](LayerId id) { return m_graph[id].backendClass > BackendClass::Cpu; });
            // In a loop's body the calls of a kernel say nothing of the number of partitions.
            if (!isOneDelegate || (!m_partitionCount && first.place->subgraph == 0U))
                return;
            const bool isCutOtherwise = m_partitionCount && pieces.size() + rows != *m_partitionCount;
            if (isCutOtherwise && !pieces.empty())
                pieces = {toVector(pieces | std::views::join)};
            for (std::size_t at = 0; at < pieces.size(); ++at) {
                partitions.push_back(append(first, std::nullopt));
                Layer &partition = m_graph.layers.back();
                partition.name = first.backend.value_or("Delegate") +
                                 (isCutOtherwise ? ", all partitions" : fmt::format(" partition {}", at + 1));
                partition.role = LayerRole::Container;
            }
        }
        for (std::size_t at = 0; partitions.size() == pieces.size() && at < pieces.size(); ++at) {
            for (const std::size_t index : pieces[at])
                m_operators[index].partition = partitions[at];
        }
    }

    Step matchKernels()
    {
        std::map<std::optional<std::string>, std::vector<LayerId>> byBackend;
        for (const LayerId id : m_rows[PlaceKind::Kernel])
            byBackend[m_graph[id].backend].push_back(id);
        for (auto &[backend, kernels] : byBackend) {
            // In the order that they run: partitions stand in that of their nodes, or else in that of their making.
            std::vector<std::size_t> operators;
            for (std::size_t index = 0; index < m_operators.size(); ++index) {
                const std::optional<LayerId> partition = m_operators[index].partition;
                if (partition ? m_graph[*partition].backend == backend : !m_operators[index].layer)
                    operators.push_back(index);
            }
            if (const Step counted = compareWeighted(kernels, operators, byBackend.size() == 1); !counted)
                return counted;
            std::erase_if(operators, [&](std::size_t index) { return !m_operators[index].partition; });
            std::ranges::stable_sort(operators, {}, [&](std::size_t index) {
                const LayerId partition = *m_operators[index].partition;
                return std::pair(m_graph[partition].place ? m_graph[partition].place->index : std::nullopt, partition);
            });
            if (const Step paired = pairKernels(kernels, operators, nestKernels(kernels, operators)); !paired)
                return paired;
        }
        return {};
    }

    bool isWeighted(LayerId kernel) const { return Family(m_graph[kernel].place->type).isWeighted(); }
    bool isWeighted(std::size_t index) const { return Family(nodeOf(index).operation.type).isWeighted(); }

    // A delegate keeps a kernel for each convolution and fully connected operator. Where it names no tensor, their
    // number is all that tells its model from another.
    Step compareWeighted(std::span<const LayerId> kernels, std::span<const std::size_t> operators, bool isSole) const
    {
        double seen = 0;
        for (const LayerId id : kernels)
            seen += isWeighted(id) && m_graph[id].reported ? m_graph[id].reported->calls : 0;
        double known = 0;
        double undecided = 0; // These may run as such kernels too.
        for (const std::size_t index : operators) {
            const std::string &type = nodeOf(index).operation.type;
            known += isWeighted(index) ? 1 : 0;
            undecided += type == "BATCH_MATMUL" ? 1 : type == "STABLEHLO_COMPOSITE" ? mostOfComposite : 0;
        }
        const bool areNamesKnown =
            std::ranges::any_of(kernels, [&](LayerId id) { return !m_graph[id].place->type.empty(); });
        // The GPU delegate joins some neighbouring convolutions.
        const double least = !m_partitionCount || !isSole                            ? 0
                             : m_graph[kernels[0]].backendClass == BackendClass::Gpu ? known / 2
                                                                                     : known;
        const bool runsOnce = m_partitionCount || m_graph[kernels[0]].place->subgraph == 0U;
        if (!areNamesKnown || !runsOnce || (seen > least - 0.5 && seen < known + undecided + 0.5))
            return {};
        return contradiction("{} ran {:.0f} convolutions and fully connected operators, but the model leaves it {}",
                             m_graph[kernels[0]].backend.value_or("the delegate"), seen, known);
    }

    // Gives each kernel its partition, and sorts them as they run. False if that order is lost: LiteRT merges the rows
    // of kernels that have the same name and number in different partitions.
    bool nestKernels(std::vector<LayerId> &kernels, std::span<const std::size_t> operators)
    {
        std::vector<LayerId> partitions;
        for (const std::size_t index : operators) {
            if (partitions.empty() || partitions.back() != m_operators[index].partition)
                partitions.push_back(*m_operators[index].partition);
        }
        const auto number = [&](LayerId id) { return m_graph[id].place->index; };
        const auto calls = [&](LayerId id) { return callsOf(m_graph[id]); };
        if (partitions.size() == 1)
            std::ranges::stable_sort(kernels, {}, number);
        bool isOrdered = std::ranges::count(kernels, 0U, number) == std::ssize(partitions) &&
                         number(kernels[0]) == 0U && (!m_partitionCount || calls(kernels[0]) == 1);
        for (std::size_t at = 1; isOrdered && at < kernels.size(); ++at) {
            isOrdered = number(kernels[at]) && calls(kernels[at]) == calls(kernels[0]) &&
                        (number(kernels[at]) == 0U || number(kernels[at]) == *number(kernels[at - 1]) + 1);
        }
        std::size_t begun = 0;
        for (const LayerId id : kernels) {
            begun += number(id) == 0U ? 1 : 0;

            if (!m_graph[id].parent && (isOrdered || partitions.size() == 1))
                m_graph.layers[raw(id)].parent = partitions[isOrdered ? begun - 1 : 0];
        }
        return isOrdered;
    }

    // Kernels and operators of one family pair off in order where they are equally many: first the weighted ones, then
    // the others between each two of those. Without an order, only the sole one of a family does.
    Step pairKernels(std::span<const LayerId> kernels, std::span<const std::size_t> operators, bool isOrdered)
    {
        const auto weighted = [&](auto each) { return isWeighted(each); };
        const bool pairsWeighted =
            isOrdered && std::ranges::count_if(kernels, weighted) == std::ranges::count_if(operators, weighted);
        using Key = std::pair<std::size_t, Family>;
        const auto keyOf = [&](std::size_t &passed, std::string_view type) {
            const Family family(type);
            if (family.isWeighted())
                return Key(pairsWeighted ? passed++ : 0, Family("CONV_2D"));
            return Key(passed, family);
        };
        std::map<Key, std::pair<std::vector<LayerId>, std::vector<std::size_t>>> groups;
        std::size_t passed = 0;
        for (const LayerId id : kernels) {
            if (!m_graph[id].place->type.empty())
                groups[keyOf(passed, m_graph[id].place->type)].first.push_back(id);
        }
        passed = 0;
        for (const std::size_t index : operators)
            groups[keyOf(passed, nodeOf(index).operation.type)].second.push_back(index);

        for (const auto &[layers, indexes] : groups | std::views::values) {
            const bool isSole = layers.size() == 1 && callsOf(m_graph[layers[0]]) == 1;
            if (layers.size() != indexes.size() || (!isOrdered && !isSole))
                continue;
            for (std::size_t at = 0; at < layers.size(); ++at) {
                Layer &layer = m_graph.layers[raw(layers[at])];
                const std::string &type = nodeOf(indexes[at]).operation.type;
                if (isWeighted(layers[at]) && !canRun(layer, type))
                    return contradiction("{} ran where the model has {}", layer.name, type);
                layer.parent = layer.parent ? layer.parent : m_operators[indexes[at]].partition;
                pair(layers[at], indexes[at]);
            }
        }
        return {};
    }

    // A convolution of 1x1 runs as a fully connected kernel and the reverse, and one with groups as a depthwise one.
    static bool canRun(const Layer &kernel, std::string_view type)
    {
        const std::string &own = kernel.place->type;
        if (own == "TRANSPOSE_CONV" || type == "TRANSPOSE_CONV")
            return own == type;
        return type == "DEPTHWISE_CONV_2D" ? own != "FULLY_CONNECTED"
               : type == "FULLY_CONNECTED" ? !kernel.operation || !kernel.operation->isDepthwise
                                           : true;
    }

    static constexpr double mostOfComposite = 4;

    Graph &m_graph;
    std::optional<std::uint32_t> m_partitionCount;
    const ModelFile &m_model;
    Nodes m_nodes;
    std::map<PlaceKind, std::vector<LayerId>> m_rows;
    std::vector<LayerId> m_emptyRows; // Partitions whose outputs do not tell their operators.
    std::vector<Operator> m_operators;
    absl::flat_hash_map<std::string_view, std::optional<std::size_t>> m_writers; // Empty for a name that is shared.
};

} // namespace

bool isOfLiteRt(const Graph &graph)
{
    return !graph.hasTimeline &&
           std::ranges::any_of(graph.layers, [](const Layer &layer) { return bool(layer.place); });
}

tl::expected<Matching, Refusal> matchLiteRtRows(Graph &graph, std::optional<std::uint32_t> partitions,
                                                const ModelFile &model)
{
    return RowMatcher(graph, partitions, model).match().map([](Nodes nodes) {
        return Matching{.nodes = std::move(nodes)};
    });
}

} // namespace layerline
