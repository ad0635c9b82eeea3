#include "decoder/formats/chrome/onnx_nodes.h"

#include "decoder/text/onnx_names.h"
#include "model/base/parsing.h"
#include "model/operators/macs.h"
#include "model/operators/tensor_facts.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace layerline::chrome {
namespace {

constexpr std::size_t maxNodes = 100'000;

// From [{"float":[1,3,224,224]},{"int64":[]}].
std::vector<TensorInfo> parseShapes(std::string_view text)
{
    constexpr std::size_t mostTensors = 1000;
    constexpr std::size_t mostAxes = 32;
    std::vector<TensorInfo> tensors;
    const char *const end = text.data() + text.size();
    for (const char *at = text.data(); at < end; ++at) {
        if (*at == '"') {
            const char *const close = std::find(at + 1, end, '"');
            if (close == end || tensors.size() == mostTensors)
                break;
            const std::string type(at + 1, close);
            tensors.push_back({.type = type == "float" ? "float32" : type});
            at = close;
        } else if (std::int64_t extent = 0; !tensors.empty() && tensors.back().shape.size() < mostAxes) {
            if (const auto [next, error] = std::from_chars(at, end, extent); error == std::errc()) {
                tensors.back().shape.push_back(extent);
                at = next - 1;
            }
        }
    }
    return tensors;
}

// Leaves the extents on which both agree.
void keepCommon(std::vector<TensorInfo> &kept, const std::vector<TensorInfo> &other)
{
    for (std::size_t slot = 0; slot < std::min(kept.size(), other.size()); ++slot) {
        std::vector<std::int64_t> &shape = kept[slot].shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape.size() != other[slot].shape.size() || shape[axis] != other[slot].shape[axis])
                shape[axis] = -1;
        }
    }
}

BackendClass classOf(std::string_view provider)
{
    provider = provider.substr(0, provider.find("ExecutionProvider"));
    if (isOneOf(provider, {"CUDA", "ROCM", "Dml", "WebGpu", "Js"}))
        return BackendClass::Gpu;
    if (isOneOf(provider, {"Xnnpack", "Dnnl", "MKLDNN", "ACL", "ArmNN"}))
        return BackendClass::CpuLibrary;
    return isOneOf(provider, {"CPU", "Azure", ""}) ? BackendClass::Cpu : BackendClass::Accelerator;
}

LayerRole roleOf(std::string_view type, std::string_view sourceName)
{
    if (isOneOf(type, {"If", "Loop", "Scan", "BeamSearch", "WhisperBeamSearch", "GreedySearch", "Sampling"}))
        return LayerRole::Container;
    if (isOneOf(type, {"MemcpyFromHost", "MemcpyToHost"}))
        return LayerRole::Copy;
    // The layout optimiser names its transposes after their type. Those of the model are its own work.
    const bool converts = isOneOf(type, {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear", "Cast",
                                         "ReorderInput", "ReorderOutput"}) ||
                          (type == "Transpose" && sourceName == type);
    return converts ? LayerRole::Conversion : LayerRole::Compute;
}

} // namespace

OnnxNodes::Execution OnnxNodes::read(const Event &event)
{
    const std::string_view name = event.name.substr(0, event.name.size() - nodeSuffix.size());
    std::string_view index = event.argument("node_index");
    if (index.empty())
        index = event.argument("graph_index");
    m_key.assign(name).append("\n").append(index).append("\n").append(event.argument("op_name")).append("\n");
    const auto [entry, isNew] =
        m_nodesByKey.try_emplace(m_key.append(event.argument("provider")), static_cast<std::uint32_t>(m_nodes.size()));
    if (isNew)
        addNode(event, name, index);

    NodeState &node = m_nodes[entry->second];
    const auto update = [&](StringId &latest, std::string_view text) {
        if (m_builder.text(latest) != text)
            latest = m_builder.intern(text);
    };
    update(node.latest.inputs, event.argument("input_type_shape"));
    update(node.latest.outputs, event.argument("output_type_shape"));
    if (isNew)
        node.first = node.latest;
    return {entry->second, node.latest};
}

void OnnxNodes::addNode(const Event &event, std::string_view name, std::string_view index)
{
    if (m_nodes.size() == maxNodes)
        throw LimitExceeded(maxNodes, "nodes");
    const std::string_view type = event.argument("op_name");
    const std::string_view provider = event.argument("provider");
    const std::string_view source = onnxSourceName(name);
    NodeState &node = m_nodes.emplace_back();
    node.layer = {.name = std::string(name),
                  .operation = Operation{.type = std::string(type)},
                  .role = roleOf(type, source),
                  .backendClass = classOf(provider),
                  .module = moduleOfPath(source),
                  .sourceName = std::string(source == name ? "" : source)};
    if (name.empty())
        node.layer.name = index.empty() ? std::string(type) : fmt::format("{}_{}", type, index);
    if (!provider.empty()) {
        node.layer.backend = provider;
        node.layer.backendLabel = provider.substr(0, provider.rfind("ExecutionProvider"));
    }
    if (!index.empty())
        node.layer.attributes.push_back({"node_index", std::string(index)});
    for (const char *key : {"activation_size", "parameter_size", "output_size"}) {
        if (const std::string_view value = event.argument(key); !value.empty())
            node.sizes.push_back({key, std::string(value)});
    }
    node.name = m_builder.intern(name);
    node.isAnonymous = name.empty() && index.empty();
    node.isAsynchronous = node.layer.backendClass == BackendClass::Gpu;
    node.isEngine = contains(provider, "Tensorrt") || contains(provider, "TensorRT") || contains(provider, "MIGraphX");
    node.decidesShapes = (node.layer.role == LayerRole::Container && type != "If") ||
                         isOneOf(type, {"NonZero", "NonMaxSuppression", "Unique", "Compress"});
}

OnnxNodes::Instance OnnxNodes::place(const Execution &execution, std::optional<LayerId> parent, std::uint64_t run)
{
    NodeState &node = m_nodes[execution.node];
    Siblings &siblings = parent ? m_nested[{execution.node, *parent}] : node.outermost;
    if (std::exchange(siblings.lastRun, run) != run)
        siblings.occurrences = 0;
    const std::size_t occurrence = node.isAnonymous ? siblings.occurrences++ : 0;
    if (occurrence == siblings.layers.size()) {
        node.parentCount += siblings.layers.empty() ? 1 : 0;
        siblings.layers.push_back(addLayer(node, execution.shapes, parent, occurrence));
    }
    Instance &instance = m_instances[raw(siblings.layers[occurrence])];
    if (execution.shapes == instance.shapes)
        ++instance.executionsOfThose;
    else
        ++m_executionsOfOtherShapes[{instance.layer, execution.shapes.inputs, execution.shapes.outputs}];
    return instance;
}

LayerId OnnxNodes::addLayer(const NodeState &node, Shapes shapes, std::optional<LayerId> parent, std::size_t occurrence)
{
    if (m_instances.size() == maxNodes)
        throw LimitExceeded(maxNodes, "nodes");
    Layer layer = node.layer;
    layer.parent = parent;
    layer.operation = operationWith(node.layer.type(), shapes);
    layer.operation->hasPaddedChannels = contains(layer.name, "_nchwc");
    if (node.isAnonymous)
        layer.name += fmt::format(" #{}", occurrence + 1);
    else if (shapes == node.first)
        layer.attributes.insert(layer.attributes.end(), node.sizes.begin(), node.sizes.end());
    const LayerId id = m_builder.addLayer(m_network, std::move(layer));
    const SiteId site = m_builder.addSite({.category = m_builder.intern(node.layer.backend.value_or("")),
                                           .role = SiteRole::Execution,
                                           .network = m_network,
                                           .layer = id});
    m_instances.push_back({id, site, shapes});
    return id;
}

Operation OnnxNodes::operationWith(std::string_view type, Shapes shapes) const
{
    Operation operation{.type = std::string(type),
                        .inputs = parseShapes(m_builder.text(shapes.inputs)),
                        .outputs = parseShapes(m_builder.text(shapes.outputs))};
    operation.macs = countMacs(operation);
    deriveFromTensors(operation);
    return operation;
}

std::string OnnxNodes::describeInput(const Execution &execution) const
{
    for (const TensorInfo &input : parseShapes(m_builder.text(execution.shapes.inputs))) {
        if (!input.shape.empty())
            return formatShape(input.shape);
    }
    return {};
}

void OnnxNodes::markWaits()
{
    for (const Instance &instance : m_instances) {
        if (m_builder.graph(m_network)[instance.layer].type() == "MemcpyToHost")
            m_builder.edit(m_network, instance.layer).role = LayerRole::Wait;
    }
}

void OnnxNodes::finish()
{
    describeChangingShapes();
    numberFunctionCalls();
    std::set<LayerId> repeated;
    for (const auto &[key, siblings] : m_nested) {
        if (m_nodes[key.first].parentCount > 1)
            repeated.insert(siblings.layers.begin(), siblings.layers.end());
    }
    // A parent is made before its children, so it has its own full name by then. Only the end of a long one is used.
    constexpr std::size_t longestParent = 200;
    for (const LayerId id : repeated) {
        Layer &layer = m_builder.edit(m_network, id);
        const std::string_view parent = m_builder.graph(m_network)[*layer.parent].name;
        layer.name = fmt::format("{}{}{}", parent.substr(parent.size() - std::min(parent.size(), longestParent)),
                                 layer.name.starts_with('/') ? "" : "/", layer.name);
    }
}

void OnnxNodes::describeChangingShapes()
{
    std::map<LayerId, std::vector<std::pair<Shapes, std::uint64_t>>> byLayer;
    for (const auto &[key, count] : m_executionsOfOtherShapes)
        byLayer[get<0>(key)].emplace_back(Shapes{get<1>(key), get<2>(key)}, count);
    for (auto &[id, variants] : byLayer) {
        variants.emplace_back(m_instances[raw(id)].shapes, m_instances[raw(id)].executionsOfThose);
        Operation &operation = *m_builder.edit(m_network, id).operation;
        using Size = std::tuple<std::optional<std::uint64_t>, std::optional<std::uint64_t>, std::vector<std::int64_t>>;
        std::map<Size, std::uint64_t> executionsBySize;
        std::uint64_t executions = 0;
        for (const auto &[shapes, count] : variants) {
            const Operation other = operationWith(operation.type, shapes);
            keepCommon(operation.inputs, other.inputs);
            keepCommon(operation.outputs, other.outputs);
            const auto output = other.outputs.empty() ? std::vector<std::int64_t>() : other.outputs[0].shape;
            executionsBySize[{other.macs, elementCount(output), output}] += count;
            executions += count;
        }
        std::uint64_t smaller = 0;
        for (const auto &[size, count] : executionsBySize) {
            if (2 * smaller >= executions)
                break;
            std::tie(operation.macs, std::ignore, operation.typicalOutput) = size;
            smaller += count;
        }
    }
}

// "_inlfunc_F_node" is of the first call of F, and "_inlfunc_F_token_7_node" of a later one. The numbers rise.
void OnnxNodes::numberFunctionCalls()
{
    constexpr std::string_view token = "_token_";
    struct Inlined {
        LayerId layer;
        std::string node;
    };
    std::map<std::string, std::map<std::uint64_t, std::vector<Inlined>>> calls;
    const Graph &graph = m_builder.graph(m_network);
    for (const LayerId id : graph.ids()) {
        const std::string_view name = onnxSourceName(graph[id].name);
        const std::size_t at = name.starts_with("_inlfunc_") ? name.find(token) : name.npos;
        if (at == name.npos)
            continue;
        const std::string_view rest = name.substr(at + token.size());
        if (const auto number = leadingNumber<std::uint64_t>(rest); number && contains(rest, "_"))
            calls[std::string(name.substr(0, at))][*number].push_back({id, std::string(rest.substr(rest.find('_')))});
    }
    for (const auto &[function, byNumber] : calls) {
        std::uint32_t call = 0;
        for (const std::vector<Inlined> &nodes : byNumber | std::views::values) {
            ++call;
            for (const Inlined &each : nodes)
                m_builder.edit(m_network, each.layer).sourceName = inlinedCallName(function, call) + each.node;
        }
    }
    // The nodes of a first call were renamed too, though the model is asked for that very name.
    for (const LayerId id : idsBetween<LayerId>(0, m_instances.size())) {
        if (const Layer &layer = m_builder.graph(m_network)[id];
            layer.name.starts_with("_inlfunc_") && layer.sourceName.empty())
            m_builder.edit(m_network, id).sourceName = std::string(layer.name);
    }
}

} // namespace layerline::chrome
