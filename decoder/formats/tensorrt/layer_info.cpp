#include "decoder/formats/formats.h"
#include "decoder/formats/tensorrt/engine.h"
#include "decoder/text/fields.h"
#include "decoder/text/json_records.h"
#include "decoder/text/json_text.h"
#include "model/base/parsing.h"
#include "model/operators/companions.h"
#include "model/operators/macs.h"
#include "model/operators/traffic.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace layerline::tensorrt {
namespace {

using nlohmann::json;

constexpr std::size_t mostWriters = 256; // Of one tensor, and the inputs of one layer.

const json &memberOf(const json &object, const char *key)
{
    static const json none;
    const auto member = object.find(key);
    return member == object.end() ? none : *member;
}

std::span<const json> listOf(const json &object, const char *key)
{
    const json &list = memberOf(object, key);
    return list.is_array() ? std::span<const json>(list.get_ref<const json::array_t &>()) : std::span<const json>();
}

std::int64_t extentOf(const json &number)
{
    return number.is_number_integer() ? number.get<std::int64_t>() : -1;
}

// Release 8 has a phrase, such as "Row major linear FP16 format".
std::string typeIn(std::string_view phrase)
{
    std::string_view type;
    while (type.empty() && !phrase.empty())
        type = precisionNamed(takeWord(phrase));
    return std::string(type);
}

std::vector<TensorInfo> tensorsOf(const json &layer, const char *key)
{
    std::vector<TensorInfo> tensors;
    for (const json &tensor : listOf(layer, key)) {
        tensors.push_back({toVector(listOf(tensor, "Dimensions") | std::views::transform(extentOf)),
                           typeIn(textOf(tensor, "Datatype") + ' ' + textOf(tensor, "Format/Datatype"))});
    }
    return tensors;
}

Operation operationOf(const json &layer)
{
    const std::string kind = textOf(layer, "ParameterType");
    Operation operation{.type = isOneOf(kind, {"Convolution", "Deconvolution", "Pooling"}) ? kind
                                                                                           : textOf(layer, "LayerType"),
                        .inputs = tensorsOf(layer, "Inputs"),
                        .outputs = tensorsOf(layer, "Outputs")};
    if (!operation.inputs.empty())
        operation.precision = operation.inputs[0].type;
    const json &weights = memberOf(layer, "Weights");
    const std::int64_t count = extentOf(memberOf(weights, "Count"));
    if (count > 0)
        operation.weightBytes = bytesOfTensors({{{{count}, typeIn(textOf(weights, "Type"))}}});
    if (kind == "Convolution" && count > 0 && !operation.outputs.empty()) {
        const std::int64_t groups = extentOf(memberOf(layer, "Groups"));
        operation.macs = macsOfConvolution(operation.outputs[0].shape, count);
        operation.isDepthwise = groups > 1 && groups == extentOf(memberOf(layer, "OutMaps"));
    }
    return operation;
}

Layer builtLayer(const json &entry)
{
    Layer layer = layerNamed(textOf(entry, "Name"));
    layer.operation = operationOf(entry);
    layer.role = layer.type() == "Reformat" ? LayerRole::Conversion : LayerRole::Compute;
    if (layer.type() == "DLA") {
        layer.backend = "DLA";
        layer.backendClass = BackendClass::Accelerator;
    }
    for (const auto &[key, title] : {std::pair("TacticName", "tactic"),
                                     {"TacticValue", "tactic value"},
                                     {"LayerType", "layer type"},
                                     {"Origin", "origin"}}) {
        if (std::string value = textOf(entry, key); !value.empty())
            layer.attributes.push_back({title, std::move(value)});
    }
    if (const std::int64_t stream = extentOf(memberOf(entry, "StreamId")); stream > 0)
        layer.attributes.push_back({"stream", std::to_string(stream)});

    const std::string metadata = textOf(entry, "Metadata");
    std::vector<std::string_view> sources;
    std::string_view rest = metadata;
    for (takeUntil(rest, "[ONNX Layer: "); !rest.empty();) {
        const std::string_view source = withoutTrailing(takeUntil(rest, "[ONNX Layer: "), "\x1e\x1f");
        sources.push_back(source.substr(0, source.rfind(']')));
    }
    if (!sources.empty()) {
        layer.attributes.push_back({"ONNX layers", fmt::to_string(fmt::join(sources, ", "))});
        layer.module = layer.module.empty() ? moduleOfPath(sources[0]) : layer.module;
    }
    return layer;
}

Result<ModelFile> readLayerInfo(std::string_view text)
{
    const json root = json::parse(repairJson(text), nullptr, false);
    const std::span<const json> entries = listOf(root, "Layers");
    if (entries.empty())
        return refuse("TensorRT's layer information is cut short or damaged. Write it again with --exportLayerInfo.");
    if (entries.size() > maxReportedLayers)
        return refuse(LimitExceeded(maxReportedLayers, "layers").what());

    Graph graph;
    graph.hasEdges = entries[0].is_object();
    // Layers stand in the order that they run, and several write one tensor where a concatenation was removed.
    absl::flat_hash_map<std::string, std::vector<LayerId>> writers;
    for (const json &entry : entries) {
        Layer layer = entry.is_string() ? layerNamed(entry.get_ref<const std::string &>()) : builtLayer(entry);
        if (entry.is_string())
            layer.operation.reset();
        for (const json &input : listOf(entry, "Inputs")) {
            if (const std::vector<LayerId> *found = findIn(writers, textOf(input, "Name"));
                found && layer.inputs.size() < mostWriters)
                layer.inputs.insert(layer.inputs.end(), found->begin(), found->end());
        }
        for (const json &output : listOf(entry, "Outputs")) {
            if (std::vector<LayerId> &others = writers[textOf(output, "Name")]; others.size() < mostWriters)
                others.push_back(toId<LayerId>(graph.layers.size()));
        }
        graph.layers.push_back(std::move(layer));
    }
    return modelOfBuiltGraph(std::move(graph));
}

bool isLayerInfo(std::string_view head)
{
    head = trimmed(head);
    if (!head.starts_with('{'))
        return false;
    head = trimmed(head.substr(1));
    return head.starts_with("\"Layers\"") || (head.starts_with("\"Bindings\"") && contains(head, "\"Layers\""));
}

} // namespace
} // namespace layerline::tensorrt

layerline::CompanionFormat layerline::tensorRtGraphFormat()
{
    return {"This is TensorRT's layer information, which holds no times. Open the file of --exportProfile, and give "
            "this one as its --model.",
            tensorrt::isLayerInfo, tensorrt::readLayerInfo};
}
