#include "model/operators/attach.h"

#include "model/base/text.h"
#include "model/operators/family.h"
#include "model/operators/litert_matching.h"
#include "model/operators/macs.h"
#include "model/operators/matching.h"
#include "model/operators/tensor_facts.h"

#include <fmt/core.h>

namespace layerline {
namespace {

// The shapes that ran beat the model's, where a batch or an image size may be open.
Operation merged(const std::optional<Operation> &seen, const Operation &known)
{
    Operation operation = known;
    if (!seen)
        return operation;
    operation.precision = seen->precision;
    operation.isDepthwise = seen->isDepthwise;
    // A copy stands for an input or an output, and a fused operator for several.
    if (!seen->type.empty() && Family(seen->type) != Family(known.type))
        operation.type = seen->type;
    if (seen->outputs.empty())
        return operation;
    operation.outputs = seen->outputs;
    // Weights that a runtime has packed are not among its inputs.
    if (seen->inputs.size() >= known.inputs.size() || (!seen->inputs.empty() && known.inputs.size() == 1))
        operation.inputs = seen->inputs;
    else if (!seen->inputs.empty())
        operation.inputs[0] = seen->inputs[0];

    // Arm NN may have turned the weights around, so the model's count is scaled rather than taken again.
    const std::uint64_t knownCount = known.outputs.empty() ? 0 : elementCount(known.outputs[0].shape).value_or(0);
    if (seen->macs)
        operation.macs = seen->macs;
    else if (known.macs && knownCount > 0 && *known.macs % knownCount == 0)
        operation.macs = checkedProduct(*known.macs / knownCount, elementCount(seen->outputs[0].shape));
    else
        operation.macs = countMacs(operation);
    return operation;
}

// A layer reads the nearest layers upstream of its node, through the nodes that never ran as layers.
void addEdges(Graph &graph, const ModelFile &model, const Matching &matching)
{
    constexpr std::size_t mostSources = 64;
    std::vector<std::optional<LayerId>> layerOfNode(model.nodes.size());
    for (const LayerId id : graph.ids()) {
        if (const auto node = matching.nodes[raw(id)])
            layerOfNode[*node] = id;
    }
    std::vector<std::vector<LayerId>> sources(model.nodes.size());
    for (std::size_t at = 0; at < model.nodes.size(); ++at) {
        std::vector<LayerId> inputs;
        for (const std::size_t producer : model.nodes[at].producers)
            inputs.insert(inputs.end(), sources[producer].begin(), sources[producer].end());
        if (layerOfNode[at]) {
            graph.layers[raw(*layerOfNode[at])].inputs = std::move(inputs);
            sources[at] = {*layerOfNode[at]};
        } else {
            std::ranges::sort(inputs);
            inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
            // Keeps the latest: a long run of nodes without layers must not cost its square.
            sources[at].assign(inputs.end() - std::min<std::ptrdiff_t>(std::ssize(inputs), mostSources), inputs.end());
        }
    }
    graph.hasEdges = true;
}

Graph described(Graph graph, const ModelFile &model, const Matching &matching)
{
    for (const LayerId id : graph.ids()) {
        if (const auto node = matching.nodes[raw(id)]) {
            std::optional<Operation> &operation = graph.layers[raw(id)].operation;
            operation = merged(operation, model.nodes[*node].operation);
            deriveFromTensors(*operation);
        }
    }
    if (graph.hasLayers && !graph.hasEdges)
        addEdges(graph, model, matching);
    return graph;
}

} // namespace

tl::expected<Attachment, Refusal> Attachment::make(const Trace &trace, const ModelFile &model)
{
    Attachment attachment;
    std::size_t refusedCount = 0;
    std::string firstReason;
    bool isByOrder = false;
    std::vector<bool> hasLayer(model.nodes.size());
    for (const NetworkId id : trace.networkIds()) {
        const std::shared_ptr<const Graph> &graph = trace[id].graph;
        attachment.m_originals.push_back(graph);
        attachment.m_described.push_back(graph);
        if (graph->layers.empty())
            continue;
        Graph extended = *graph;
        const auto matching = isOfLiteRt(*graph) ? matchLiteRtRows(extended, trace[id].info.partitions, model)
                                                 : matchLayers(*graph, model);
        if (!matching) {
            if (refusedCount++ == 0) {
                firstReason = trace.networks.size() > 1
                                  ? fmt::format("in {}, {}", trace.title(id), matching.error().message)
                                  : matching.error().message;
            }
            continue;
        }
        attachment.m_layers += graph->layers.size();
        isByOrder = isByOrder || matching->method == MatchMethod::Order;
        // A partition is matched by the operators in it.
        std::vector<bool> isMatched(extended.layers.size());
        for (const LayerId layer : extended.ids()) {
            if (const auto node = matching->nodes[raw(layer)]) {
                hasLayer[*node] = true;
                for (std::optional each = layer; each; each = extended[*each].parent)
                    isMatched[raw(*each)] = true;
            }
        }
        attachment.m_matchedLayers +=
            std::count(isMatched.begin(), isMatched.begin() + std::ssize(graph->layers), true);
        attachment.m_described.back() = std::make_shared<const Graph>(described(std::move(extended), model, *matching));
    }
    if (attachment.m_layers == 0 && refusedCount == 0)
        return tl::unexpected(Refusal{"The capture has no layers that a model could describe."});
    if (attachment.m_layers == 0) {
        return tl::unexpected(Refusal{
            fmt::format("This is not the capture's model: {}. Choose the file that was run.", printable(firstReason))});
    }

    std::string &report = attachment.m_report;
    report = fmt::format("{} matches {} of {}{}.", model.name, formatCount(attachment.m_matchedLayers),
                         formatCount(attachment.m_layers, "layer"), isByOrder ? ", by type and order" : "");
    std::size_t leftOver = 0;
    for (std::size_t at = 0; at < model.nodes.size(); ++at)
        leftOver += model.nodes[at].kind == NodeKind::Operator && !hasLayer[at] ? 1 : 0;
    if (leftOver > 0)
        report += fmt::format(" It has {} without a layer: fused, folded away or not recorded.",
                              formatCount(leftOver, "operator"));
    if (refusedCount > 0) {
        report += fmt::format(" It was not applied to {}: {}.", formatCount(refusedCount, "other network"),
                              printable(firstReason));
    }
    return attachment;
}

TracePtr Attachment::applyTo(const Trace &trace) const
{
    auto copy = std::make_shared<Trace>(trace);
    for (std::size_t at = 0; at < std::min(m_described.size(), trace.networks.size()); ++at) {
        if (trace.networks[at].graph == m_originals[at])
            copy->networks[at].graph = m_described[at];
    }
    return copy;
}

} // namespace layerline
