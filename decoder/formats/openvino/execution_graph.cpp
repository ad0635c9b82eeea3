#include "decoder/formats/formats.h"
#include "decoder/formats/openvino/counters.h"
#include "decoder/text/fields.h"
#include "model/base/parsing.h"
#include "model/operators/companions.h"
#include "model/operators/macs.h"
#include "model/operators/traffic.h"

#include <pugixml.hpp>

namespace layerline::openvino {
namespace {

std::vector<TensorInfo> tensorsOf(pugi::xml_node ports)
{
    std::vector<TensorInfo> tensors;
    for (const pugi::xml_node port : ports.children("port")) {
        TensorInfo &tensor =
            tensors.emplace_back(TensorInfo{{}, std::string(precisionNamed(port.attribute("precision").value()))});
        for (const pugi::xml_node extent : port.children("dim"))
            tensor.shape.push_back(parseNumber<std::int64_t>(trimmed(extent.child_value())).value_or(-1));
    }
    return tensors;
}

void countWork(Operation &operation)
{
    const bool isConvolution = isOneOf(operation.type, {"Convolution", "GroupConvolution"});
    if ((!isConvolution && operation.type != "FullyConnected") || operation.inputs.size() < 2 ||
        operation.outputs.empty())
        return;
    const std::vector<std::int64_t> &weights = operation.inputs[1].shape;
    const std::vector<std::int64_t> &output = operation.outputs[0].shape;
    operation.weightBytes = bytesOfTensors(std::span(operation.inputs).subspan(1, 1));
    if (isConvolution)
        operation.macs = macsOfConvolution(output, elementCount(weights));
    else if (weights.size() == 2)
        operation.macs = checkedProduct(elementCount(output), elementCount(std::span(weights).last(1)));
    // Grouped weights are [groups, outputs, inputs, ...].
    operation.isDepthwise =
        isConvolution && weights.size() == output.size() + 1 && weights.size() > 2 && weights[2] == 1;
}

Layer builtLayer(pugi::xml_node node)
{
    const pugi::xml_node data = node.child("data");
    Layer layer = describedLayer(node.attribute("name").value(), node.attribute("type").value(),
                                 data.attribute("primitiveType").value());
    Operation &operation = *layer.operation;
    if (const std::string_view precision = precisionNamed(data.attribute("runtimePrecision").value());
        !precision.empty())
        operation.precision = precision;
    operation.inputs = tensorsOf(node.child("input"));
    operation.outputs = tensorsOf(node.child("output"));
    countWork(operation);
    if (const std::optional<double> microseconds = parseAmount(data.attribute("execTimeMcs").value()))
        layer.reported = {.mean = *microseconds * 1e3};

    std::string_view originals = data.attribute("originalLayersNames").value();
    if (!originals.empty())
        layer.attributes.push_back({"original layers", std::string(originals)});
    layer.attributes.push_back({"output layout", data.attribute("outputLayouts").value()});
    constexpr std::size_t mostFused = 16;
    while (!originals.empty() && layer.fused.size() < mostFused) {
        if (const std::string_view name = takeUntil(originals, ","); !name.empty() && !layer.name.starts_with(name))
            layer.fused.emplace_back(name.substr(name.rfind('/') + 1));
    }
    return layer;
}

Result<ModelFile> readExecutionGraph(std::string_view text)
{
    pugi::xml_document document;
    if (!document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8))
        return refuse("OpenVINO's execution graph is cut short or damaged. Write it again with -exec_graph_path.");
    const pugi::xml_node net = document.child("net");
    std::vector<std::pair<unsigned, pugi::xml_node>> nodes;
    for (const pugi::xml_node node : net.child("layers").children("layer")) {
        if (!node.child("data").attribute("primitiveType").empty() &&
            !isOneOf(node.attribute("type").value(), {"Const", "Constant"}))
            nodes.emplace_back(node.child("data").attribute("execOrder").as_uint(), node);
    }
    if (nodes.empty())
        return refuse("This is a model of OpenVINO, not the graph that ran. Write that with -exec_graph_path.");
    if (nodes.size() > maxReportedLayers)
        return refuse(LimitExceeded(maxReportedLayers, "layers").what());
    std::ranges::stable_sort(nodes, {}, [](const auto &node) { return node.first; });

    Graph graph;
    absl::flat_hash_map<std::string_view, LayerId> byId;
    for (const pugi::xml_node node : nodes | std::views::values) {
        byId.emplace(node.attribute("id").value(), toId<LayerId>(graph.layers.size()));
        graph.layers.push_back(builtLayer(node));
    }
    std::vector<std::tuple<LayerId, unsigned, LayerId>> edges;
    for (const pugi::xml_node edge : net.child("edges").children("edge")) {
        const LayerId *from = findIn(byId, std::string_view(edge.attribute("from-layer").value()));
        const LayerId *to = findIn(byId, std::string_view(edge.attribute("to-layer").value()));
        if (from && to)
            edges.emplace_back(*to, edge.attribute("to-port").as_uint(), *from);
    }
    std::ranges::sort(edges);
    for (const auto &[to, port, from] : edges)
        graph.layers[raw(to)].inputs.push_back(from);
    ModelFile model = modelOfBuiltGraph(std::move(graph));
    if (model.nodes.size() < nodes.size())
        return refuse(
            "OpenVINO's execution graph has a cycle, so it is damaged. Write it again with -exec_graph_path.");
    model.hasCoarseTypes = true;
    return model;
}

bool isExecutionGraph(std::string_view head)
{
    return trimmed(head).starts_with('<') && contains(head, "<net ") && contains(head, "<layers>");
}

} // namespace
} // namespace layerline::openvino

layerline::CompanionFormat layerline::openVinoGraphFormat()
{
    return {"This is a graph of OpenVINO. Open the counters of benchmark_app, and give this file as their --model.",
            openvino::isExecutionGraph, openvino::readExecutionGraph};
}
