#include "targets.h"

#include "decoder/formats/formats.h"
#include "decoder/model_loader.h"
#include "model/operators/attach.h"
#include "model/operators/model_graph.h"

namespace layerline::test {
namespace {

// A network for each way of matching, made from the model itself, since a fixed one would be refused at once. `gaps`
// leaves out some layers, as fusing does.
TracePtr captureOf(const ModelFile &model, std::size_t gaps)
{
    constexpr std::size_t mostLayers = 200;
    TraceBuilder builder;
    const ProcessId process = builder.addProcess({});
    const NetworkId byName = builder.addNetwork({.process = process}, layersInOrder);
    const NetworkId byOrder = builder.addNetwork({.process = process}, {.hasEdges = false, .runsByDepth = true});
    const NetworkId byIndex = builder.addNetwork({.process = process}, {});
    for (std::size_t at = 0; at < std::min(model.nodes.size(), mostLayers); ++at) {
        const ModelNode &node = model.nodes[at];
        const Operation &known = node.operation;
        Layer indexed{.place = ModelPlace{.subgraph = node.subgraph, .index = node.index, .type = known.type}};
        for (const std::size_t producer : node.producers)
            indexed.inputs.push_back(toId<LayerId>(producer));
        builder.addLayer(byIndex, indexed);
        if (node.kind != NodeKind::Operator || (gaps % 8 > 1 && at % (gaps % 8) == 0))
            continue;
        const Operation seen{
            .type = known.type, .inputs = known.inputs, .outputs = known.outputs, .hasPaddedChannels = at % 3 == 0};
        builder.addLayer(byName, {.operation = seen, .sourceName = known.modelName});
        builder.addLayer(byOrder, {.backend = "any",
                                   .operation = seen,
                                   .backendClass = gaps % 2 == 0 ? BackendClass::Reference : BackendClass::Cpu});
    }
    return builder.finish();
}

void readModelFile(Bytes input)
{
    const Result<ModelFile> model = readModel(input);
    if (!model)
        return;
    exercise(traceOfModel(*model));
    const TracePtr capture = captureOf(*model, input.size());
    if (const auto attachment = Attachment::make(*capture, *model))
        exercise(attachment->applyTo(*capture));
}

// With a profile of its own layers, every other one under a name that is cut.
template <CompanionFormat (*FormatOf)()>
void readCompanion(Bytes input)
{
    const Result<ModelFile> model = FormatOf().read(asText(input));
    if (!model)
        return;
    exercise(traceOfModel(*model));
    TraceBuilder builder;
    Capabilities capabilities = reportedLayers;
    capabilities.isEstimate = model->clock.has_value();
    const NetworkId network = builder.addNetwork({.process = builder.addProcess({})}, capabilities);
    for (bool isCut = false; const Layer &built : model->builtLayers) {
        builder.addLayer(network, {.name = isCut ? built.name.substr(0, 8).append(Layer::cutMark) : built.name,
                                   .isNameCut = isCut,
                                   .reported = ReportedCost{1000}});
        isCut = !isCut;
    }
    builder.addLayer(network, {.reported = ReportedCost{1000}});
    const TracePtr capture = builder.finish();
    if (const auto attachment = Attachment::make(*capture, *model, Attachment::Origin::AnyBuild))
        exercise(attachment->applyTo(*capture));
}

const bool isAdded = addFuzzTargets({{"model", readModelFile},
                                     {"openvino-graph", readCompanion<openVinoGraphFormat>},
                                     {"tensorrt-graph", readCompanion<tensorRtGraphFormat>},
                                     {"vela-summary", readCompanion<velaSummaryFormat>}});

} // namespace
} // namespace layerline::test
