#include "decoder/formats/chrome/onnx_runtime.h"

#include "model/base/parsing.h"
#include "model/base/text.h"
#include "model/operators/macs.h"
#include "model/operators/tensor_facts.h"

#include <fmt/core.h>

#include <charconv>

namespace layerline::chrome {
namespace {

constexpr std::string_view nodeSuffix = "_kernel_time";
constexpr std::size_t batchSlices = 1 << 14;
constexpr std::size_t maxNodes = 100'000;

bool isNode(const Event &event)
{
    return event.category == "Node" && event.name.ends_with(nodeSuffix);
}

bool isStartUp(const Event &event)
{
    return event.name.starts_with("model_loading_") || event.name == "session_initialization";
}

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

// Leaves the extents on which both agree. Returns whether any was lost.
bool keepCommon(std::vector<TensorInfo> &kept, const std::vector<TensorInfo> &other)
{
    bool hasChanged = false;
    for (std::size_t slot = 0; slot < std::min(kept.size(), other.size()); ++slot) {
        std::vector<std::int64_t> &shape = kept[slot].shape;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape.size() != other[slot].shape.size() || shape[axis] != other[slot].shape[axis])
                hasChanged |= std::exchange(shape[axis], -1) != -1;
        }
    }
    return hasChanged;
}

BackendClass classOf(std::string_view provider)
{
    provider = provider.substr(0, provider.find("ExecutionProvider"));
    if (isOneOf(provider, {"CUDA", "ROCM", "Dml", "WebGpu", "Js"}))
        return BackendClass::Gpu;
    if (isOneOf(provider, {"Xnnpack", "Dnnl", "MKLDNN", "ACL", "ArmNN"}))
        return BackendClass::CpuLibrary;
    return isOneOf(provider, {"CPU", ""}) ? BackendClass::Cpu : BackendClass::Accelerator;
}

LayerRole roleOf(std::string_view type)
{
    if (isOneOf(type, {"If", "Loop", "Scan"}))
        return LayerRole::Container;
    return isOneOf(type, {"MemcpyFromHost", "MemcpyToHost"}) ? LayerRole::Copy : LayerRole::Compute;
}

// Optimisers and the quantiser name a node that they made of several after the one that does the work.
std::string_view withoutAffixes(std::string_view name)
{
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

Layer describeNode(const Event &event, std::string_view name, std::string_view index)
{
    const std::string_view type = event.argument("op_name");
    Layer layer{.name = std::string(name),
                .operation = Operation{.type = std::string(type)},
                .role = roleOf(type),
                .backendClass = classOf(event.argument("provider")),
                .module = moduleOfPath(name)};
    if (const std::string_view source = withoutAffixes(name); source != name)
        layer.sourceName = source;
    layer.operation->hasPaddedChannels = name.ends_with("_nchwc");
    if (name.empty())
        layer.name = index.empty() ? std::string(type) : fmt::format("{}_{}", type, index);
    if (const std::string_view provider = event.argument("provider"); !provider.empty())
        layer.backend = provider;
    if (!index.empty())
        layer.attributes.push_back({"node_index", std::string(index)});
    return layer;
}

void describeShapes(Layer &layer, const Event &event)
{
    Operation &operation = *layer.operation;
    operation.inputs = parseShapes(event.argument("input_type_shape"));
    operation.outputs = parseShapes(event.argument("output_type_shape"));
    operation.macs = countMacs(operation);
    deriveFromTensors(operation);
    for (const char *key : {"activation_size", "parameter_size", "output_size"}) {
        if (const std::string_view value = event.argument(key); !value.empty())
            layer.attributes.push_back({key, std::string(value)});
    }
}

// Of the thread pool's statistics, which are most of a profile's bytes, this is what explains a slow execution.
std::string_view mainThreadCore(std::string_view statistics)
{
    constexpr std::string_view key = "\"core\":";
    const std::size_t mainThread = statistics.find("\"main_thread\"");
    const std::size_t at = statistics.find(key, mainThread);
    if (at == std::string_view::npos)
        return {};
    statistics.remove_prefix(at + key.size());
    return statistics.substr(0, statistics.find_first_not_of("0123456789"));
}

} // namespace

bool OnnxRuntimeProfile::startsWith(const Event &event)
{
    if (event.category == "Session")
        return isStartUp(event) || event.name == "model_run" || event.name.ends_with("Executor::Execute");
    return isNode(event) || (event.category == "Node" &&
                             (event.name.ends_with("_fence_before") || event.name.ends_with("_fence_after")));
}

OnnxRuntimeProfile::OnnxRuntimeProfile(TraceBuilder &builder, Threads &threads, const Event &first)
    : m_builder(builder),
      m_threads(threads),
      m_network(builder.addNetwork({.process = threads.process(first)}, layersInOrder)),
      m_runSite(builder.addSite({.name = builder.intern("model_run"),
                                 .category = builder.intern("Inference"),
                                 .role = SiteRole::Inference,
                                 .network = m_network})),
      m_settleAt(batchSlices)
{
}

void OnnxRuntimeProfile::add(const Event &event)
{
    Slice slice{.time = {*event.time, *event.time + *event.duration}, .track = m_threads.track(event)};
    const bool isRun = event.category == "Session" && event.name == "model_run";
    if (isNode(event)) {
        readNode(event, slice);
    } else {
        slice.isFence = event.category == "Node";
        slice.site = isRun ? m_runSite : detailSite(event);
        for (const auto &[key, value] : event.arguments)
            slice.attributes.add({m_builder.intern(key), value});
    }
    if (isStartUp(event)) {
        addSpan(slice);
        return;
    }
    if (isRun)
        m_runTracks.insert(slice.track);
    (isRun ? m_runs : m_slices).push_back(std::move(slice));
    if (m_runs.size() + m_slices.size() >= m_settleAt) {
        settle(*event.time);
        m_settleAt = std::max(batchSlices, 2 * (m_runs.size() + m_slices.size()));
    }
}

void OnnxRuntimeProfile::readNode(const Event &event, Slice &slice)
{
    const std::string_view name = event.name.substr(0, event.name.size() - nodeSuffix.size());
    const std::string_view type = event.argument("op_name");
    const std::string_view inputs = event.argument("input_type_shape");
    const std::string_view outputs = event.argument("output_type_shape");
    std::string_view index = event.argument("node_index");
    if (index.empty())
        index = event.argument("graph_index");
    const bool isAnonymous = name.empty() && index.empty();

    m_key.assign(name).append("\n").append(index).append("\n").append(type).append("\n");
    const auto [entry, isNew] =
        m_nodesByKey.try_emplace(m_key.append(event.argument("provider")), static_cast<std::uint32_t>(m_nodes.size()));
    if (isNew) {
        if (m_nodes.size() == maxNodes)
            throw LimitExceeded(maxNodes, "nodes");
        m_nodes.push_back({.layer = describeNode(event, name, index), .isAnonymous = isAnonymous});
        // The nodes that an anonymous one stands for have different shapes, which stay with their spans.
        if (!isAnonymous) {
            describeShapes(m_nodes.back().layer, event);
            m_nodes.back().inputShapes = inputs;
            m_nodes.back().outputShapes = outputs;
        }
    }
    slice.node = entry->second;
    if (Node &node = m_nodes[entry->second]; inputs != node.inputShapes || outputs != node.outputShapes) {
        noteOtherShapes(node, inputs, outputs);
        slice.attributes.add({m_builder.intern("input_type_shape"), inputs});
        slice.attributes.add({m_builder.intern("output_type_shape"), outputs});
    }
    if (const std::string_view core = mainThreadCore(event.argument("thread_scheduling_stats")); !core.empty())
        slice.attributes.add({m_builder.intern("core"), core});
    for (const auto &[key, value] : event.arguments) {
        if (key.starts_with("mem_"))
            slice.attributes.add({m_builder.intern(key), value});
    }
}

void OnnxRuntimeProfile::noteOtherShapes(Node &node, std::string_view inputs, std::string_view outputs)
{
    Operation &operation = *node.layer.operation;
    const bool inputsChanged = keepCommon(operation.inputs, parseShapes(inputs));
    if (!keepCommon(operation.outputs, parseShapes(outputs)) && !inputsChanged)
        return;
    operation.macs = countMacs(operation);
    if (!node.layers.empty())
        m_builder.edit(m_network, node.layers[0]).operation = operation;
}

SiteId OnnxRuntimeProfile::detailSite(const Event &event)
{
    std::string_view category = event.category;
    if (category == "Session")
        category = isStartUp(event) ? "Start-up" : "Runtime";
    else if (category == "Node")
        category = "Fence";
    const std::pair key(m_builder.intern(event.name), m_builder.intern(category));
    const auto [entry, isNew] = m_detailSites.try_emplace(key);
    if (isNew) {
        entry->second = m_builder.addSite({.name = key.first, .category = key.second});
        if (category == "Kernel")
            m_builder.addNote("Layers are timed on the CPU, where a GPU operator may only be launched. The GPU's own "
                              "kernels are on the timeline.");
    }
    return entry->second;
}

SiteId OnnxRuntimeProfile::executionSite(Node &node)
{
    if (node.lastRun != m_runNumber)
        node.occurrences = 0;
    node.lastRun = m_runNumber;
    const std::size_t occurrence = node.isAnonymous ? node.occurrences++ : 0;
    if (occurrence == node.sites.size()) {
        if (m_builder.graph(m_network).layers.size() == maxNodes)
            throw LimitExceeded(maxNodes, "nodes");
        Layer layer = node.layer;
        if (node.isAnonymous)
            layer.name += fmt::format(" #{}", occurrence + 1);
        node.layers.push_back(m_builder.addLayer(m_network, std::move(layer)));
        node.sites.push_back(m_builder.addSite({.category = m_builder.intern(node.layer.backend.value_or("")),
                                                .role = SiteRole::Execution,
                                                .network = m_network,
                                                .layer = node.layers.back()}));
    }
    return node.sites[occurrence];
}

SpanId OnnxRuntimeProfile::addSpan(const Slice &slice)
{
    m_attributes.clear();
    slice.attributes.appendTo(m_attributes);
    return m_builder.addSpan({slice.time, slice.node ? executionSite(m_nodes[*slice.node]) : slice.site, slice.track},
                             m_attributes);
}

void OnnxRuntimeProfile::settle(Nanoseconds horizon)
{
    const auto begin = [](const Slice &slice) { return slice.time.begin; };
    std::ranges::stable_sort(m_runs, {}, begin);
    std::ranges::stable_sort(m_slices, {}, begin);

    // A slice belongs to the run on its own thread. Only on a thread that has no runs, a worker's or the GPU's, does
    // it belong to the latest run of any.
    std::vector<std::vector<const Slice *>> members(m_runs.size());
    absl::flat_hash_map<TrackId, std::size_t> latestOnTrack;
    std::vector<Slice> waiting;
    std::size_t begun = 0;
    for (Slice &slice : m_slices) {
        for (; begun < m_runs.size() && m_runs[begun].time.begin <= slice.time.begin; ++begun)
            latestOnTrack[m_runs[begun].track] = begun;
        std::optional<std::size_t> run;
        if (const auto own = latestOnTrack.find(slice.track); own != latestOnTrack.end())
            run = own->second;
        else if (begun > 0 && !m_runTracks.contains(slice.track))
            run = begun - 1;
        if (run && slice.time.begin <= m_runs[*run].time.end && m_runs[*run].time.end < horizon)
            members[*run].push_back(&slice);
        else
            waiting.push_back(std::move(slice));
    }
    for (std::size_t run = 0; run < m_runs.size(); ++run) {
        if (m_runs[run].time.end >= horizon)
            continue;
        const SpanId span = addSpan(m_runs[run]);
        // Fences take no time, and as members they would be two rows in three of the waterfall.
        const auto fences =
            std::ranges::stable_partition(members[run], [](const Slice *each) { return !each->isFence; });
        for (const Slice *member : std::span(members[run].begin(), fences.begin()))
            addSpan(*member);
        m_builder.closeInference(m_network, span, m_runs[run].time.duration());
        for (const Slice *fence : fences)
            addSpan(*fence);
        ++m_runNumber;
    }
    std::erase_if(m_runs, [&](const Slice &run) { return run.time.end < horizon; });
    m_slices = std::move(waiting);
}

void OnnxRuntimeProfile::finish()
{
    settle(maxTime + 1);
    std::uint64_t strays = 0;
    for (const Slice &slice : m_slices) {
        addSpan(slice);
        strays += slice.node ? 1 : 0;
    }
    if (strays > 0) {
        m_builder.problems().report(
            problem::truncated, std::nullopt,
            fmt::format("The profile lacks the run around {}. They count for their layers, but for no inference. ONNX "
                        "Runtime stops recording at 1,000,000 events.",
                        formatCount(strays, "operator execution")));
    }
}

} // namespace layerline::chrome
