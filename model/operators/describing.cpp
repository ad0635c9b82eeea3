#include "model/operators/describing.h"

#include "model/operators/family.h"
#include "model/operators/macs.h"
#include "model/operators/tensor_facts.h"

#include <utility>

namespace layerline {
namespace {

// The padding of a blocked layout is not the model's work.
void removePadding(std::vector<std::int64_t> &shape, const Operation &known)
{
    const bool isConvolution = Family(known.type).isWeighted() && known.inputs.size() > 1;
    const std::vector<TensorInfo> &tensors = isConvolution ? known.inputs : known.outputs;
    if (shape.size() < 2 || tensors.empty())
        return;
    const std::vector<std::int64_t> &model = tensors[isConvolution ? 1 : 0].shape;
    if (model.size() == shape.size() && model[isConvolution ? 0 : 1] > 0)
        shape[1] = model[isConvolution ? 0 : 1];
}

// The runtime may have turned the weights around, packed or padded them. So the model tells the work for each element
// of the output, and the profile how many there were.
std::optional<std::uint64_t> macsOf(const Operation &operation, const Operation &seen, const Operation &known)
{
    if (seen.macs && !seen.hasPaddedChannels)
        return seen.macs;
    const auto count = elementCount(seen.typicalOutput.empty() ? operation.outputs[0].shape : operation.typicalOutput);
    if (const auto each = macsPerOutput(known))
        return checkedProduct(each, count);
    const std::uint64_t knownCount = known.outputs.empty() ? 0 : elementCount(known.outputs[0].shape).value_or(0);
    return knownCount > 0 && count == knownCount ? known.macs : countMacs(operation);
}

// The shapes that ran beat the model's, where a batch or an image size may be open.
Operation merged(const Operation &seen, const Operation &known)
{
    Operation operation = known;
    operation.precision = seen.precision;
    operation.isDepthwise = seen.isDepthwise;
    operation.usualType = seen.usualType;
    operation.macs = known.macs ? known.macs : seen.macs;
    // A copy stands for an input or an output, and a fused operator for several.
    if (!seen.type.empty() && seen.type != known.type && Family(seen.type) != Family(known.type))
        operation.type = seen.type;
    if (seen.outputs.empty())
        return operation;
    operation.outputs = seen.outputs;
    operation.typicalOutput = seen.typicalOutput;
    if (seen.hasPaddedChannels) {
        removePadding(operation.outputs[0].shape, known);
        removePadding(operation.typicalOutput, known);
    }
    // Weights that a runtime has packed are not among its inputs, and padded ones are not the model's.
    if (!seen.inputs.empty() &&
        (known.inputs.size() <= 1 || (seen.inputs.size() >= known.inputs.size() && !seen.hasPaddedChannels)))
        operation.inputs = seen.inputs;
    else if (!seen.inputs.empty())
        operation.inputs[0] = seen.inputs[0];
    operation.macs = macsOf(operation, seen, known);
    return operation;
}

// An operator without a layer may also have been folded away, or not recorded. So only those are named that runtimes do
// fuse: a normalisation or an activation that alone reads a weighted operator's result, and all up to the operator that
// a runtime named such a layer after.
void addFused(Graph &graph, const ModelFile &model, const Matching &matching,
              std::span<const std::uint32_t> layerCounts)
{
    constexpr std::size_t mostFused = 6;
    std::vector<std::uint32_t> readerCounts(model.nodes.size());
    std::vector<std::size_t> lastReaders(model.nodes.size());
    for (std::size_t at = 0; at < model.nodes.size(); ++at) {
        for (const std::size_t producer : model.nodes[at].producers) {
            ++readerCounts[producer];
            lastReaders[producer] = at;
        }
    }
    for (const LayerId id : graph.ids()) {
        std::optional<std::size_t> at = matching.nodes[raw(id)];
        Layer &layer = graph.layers[raw(id)];
        if (!at || !layer.fused.empty() || layerCounts[*at] > 1)
            continue;
        const std::size_t own = *at;
        std::size_t certain = 0;
        while (layer.fused.size() < mostFused && readerCounts[*at] == 1 && layerCounts[lastReaders[*at]] == 0) {
            const ModelNode &next = model.nodes[*(at = lastReaders[*at])];
            const Family family(next.operation.type);
            if (next.kind == NodeKind::Output || family.isWeighted() ||
                (next.kind != NodeKind::FusedActivation && !Family(model.nodes[own].operation.type).isWeighted()))
                break;
            const bool isUsual = certain == layer.fused.size() && (family.isActivation() || family.isNormalisation());
            layer.fused.push_back(next.operation.type);
            if (isUsual || std::ranges::count(next.names, layer.sourceName) > 0)
                certain = layer.fused.size();
        }
        layer.fused.resize(certain);
    }
}

} // namespace

void describeLayers(Graph &graph, const ModelFile &model, const Matching &matching)
{
    std::vector<std::uint32_t> layerCounts(model.nodes.size());
    for (const auto node : matching.nodes) {
        if (node)
            ++layerCounts[*node];
    }
    addFused(graph, model, matching, layerCounts);
    for (const LayerId id : graph.ids()) {
        const auto node = matching.nodes[raw(id)];
        if (!node)
            continue;
        Layer &layer = graph.layers[raw(id)];
        const Operation &known = model.nodes[*node].operation;
        // A helper that borrows a node's name is of another kind, and a name with an index already points at the model.
        if (!layer.sourceName.empty() && !layer.place && !known.modelName.empty() && layer.name != known.modelName &&
            layerCounts[*node] == 1 && Family(layer.type()) == Family(known.type)) {
            layer.attributes.push_back({"name in the profile", std::exchange(layer.name, known.modelName)});
            layer.module = moduleOfPath(layer.name);
        }
        layer.operation = layer.operation ? merged(*layer.operation, known) : Operation(known);
        deriveFromTensors(*layer.operation);
    }
}

} // namespace layerline
