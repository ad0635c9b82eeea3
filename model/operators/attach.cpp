#include "model/operators/attach.h"

#include "model/base/text.h"
#include "model/operators/companions.h"
#include "model/operators/describing.h"
#include "model/operators/edges.h"
#include "model/operators/litert_matching.h"
#include "model/operators/matching.h"
#include "model/platform/page_advice.h"

#include <fmt/format.h>

namespace layerline {

tl::expected<Attachment, Refusal> Attachment::ofClock(const Trace &trace, const ModelFile &model, Origin origin)
{
    if (trace.networks.size() != 1 || !trace.networks[0].graph->isEstimate)
        return tl::unexpected(
            Refusal{"This summary belongs to an estimate. Open the per-layer file beside it, and attach it to that."});
    Graph timed = *trace.networks[0].graph;
    applyClock(timed, model.clock->hertz);
    double cycles = 0;
    for (const Layer &layer : timed.layers)
        cycles += layer.reported ? *layer.reported->cycles : 0;
    const bool mayLackRows = !trace.problems.empty() && cycles < model.clock->totalCycles;
    if (origin == Origin::ThisBuild && !mayLackRows &&
        std::abs(cycles - model.clock->totalCycles) > cycles / 100 + static_cast<double>(timed.layers.size())) {
        return tl::unexpected(Refusal{fmt::format("This summary is of another compilation: it counts {}, and the "
                                                  "layers {}. Choose the one that was written with them.",
                                                  formatCost(model.clock->totalCycles, CostUnit::Cycles),
                                                  formatCost(cycles, CostUnit::Cycles))});
    }
    Attachment attachment;
    attachment.m_matchedLayers = attachment.m_layers = timed.layers.size();
    attachment.m_originals = {trace.networks[0].graph};
    attachment.m_described = {std::make_shared<const Graph>(std::move(timed))};
    attachment.m_report = fmt::format("{} gives the clock: {}.", model.name, formatQuantity(model.clock->hertz, "Hz"));
    return attachment;
}

tl::expected<Attachment, Refusal> Attachment::make(const Trace &trace, const ModelFile &model, Origin origin)
{
    if (model.clock)
        return ofClock(trace, model, origin);
    const bool isBuilt = !model.builtLayers.empty();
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
        Graph extended;
        reserveLarge(extended.layers, graph->layers.size());
        extended = *graph;
        const auto matching = isBuilt              ? takeBuiltLayers(extended, model)
                              : isOfLiteRt(*graph) ? matchLiteRtRows(extended, trace[id].info.partitions, model)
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
        if (!isBuilt)
            describeLayers(extended, model, *matching);
        if (extended.hasLayers && !extended.hasEdges && model.hasEdges)
            addEdges(extended, model, *matching);
        attachment.m_described.back() = std::make_shared<const Graph>(std::move(extended));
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
    if (!model.hasEdges)
        report += " It holds only their names: write it with detailed verbosity.";
    if (leftOver > 0 && !isBuilt)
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
