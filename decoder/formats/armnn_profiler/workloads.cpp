#include "decoder/formats/armnn_profiler/workloads.h"

#include "decoder/armnn/layer_facts.h"
#include "model/base/parsing.h"
#include "model/base/text.h"
#include "model/operators/tensor_facts.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace layerline::profiler {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

void dropSuffix(std::string_view &text, std::string_view suffix)
{
    if (text.size() > suffix.size() && text.ends_with(suffix))
        text.remove_suffix(suffix.size());
}

// Where the first of Arm NN's layer types starts, or a word that one starts with.
std::size_t findLayerType(std::string_view workload)
{
    std::size_t first = std::string_view::npos;
    for (const std::string_view type :
         {"Abs",           "Activation",   "Addition",       "ArgMinMax",  "Batch",
          "Broadcast",     "Cast",         "ChannelShuffle", "Comparison", "Concat",
          "Constant",      "Conver",       "Convolution",    "CopyMem",    "Debug",
          "Depth",         "Dequantize",   "Detection",      "Division",   "Elementwise",
          "Fill",          "Floor",        "FullyConnected", "Fused",      "Gather",
          "ImportMem",     "InstanceNorm", "L2Norm",         "Log",        "Lstm",
          "Maximum",       "Mean",         "Merge",          "Minimum",    "Multiplication",
          "Normalization", "Pad",          "Permute",        "Pooling",    "PreCompiled",
          "Prelu",         "QLstm",        "Quantize",       "Rank",       "Reduce",
          "Reshape",       "Resize",       "Reverse",        "Scatter",    "Shape",
          "Slice",         "Softmax",      "SpaceTo",        "Splitter",   "Stack",
          "StridedSlice",  "Subtraction",  "SyncMem",        "Tile",       "Transpose",
          "Unidirectional"})
        first = std::min(first, workload.find(type));
    return first;
}

} // namespace

WorkloadLabel WorkloadLabel::parse(std::string_view label)
{
    WorkloadLabel parsed;
    dropSuffix(label, "_Execute");
    dropSuffix(label, "_Construct");
    const std::size_t divider = label.rfind('_');
    if (divider != std::string_view::npos)
        parsed.layerName = label.substr(0, divider);
    parsed.type = parsed.workload = label.substr(divider + 1);

    for (const auto &[prefix, backend] : {Renaming{"Neon", "CpuAcc"},
                                          {"Cl", "GpuAcc"},
                                          {"Ref", "CpuRef"},
                                          {"GpuFsa", "GpuFsa"},
                                          {"TosaRef", "TosaRef"},
                                          {"EthosN", "EthosNAcc"}}) {
        if (parsed.workload.starts_with(prefix) && parsed.workload.size() > prefix.size() &&
            absl::ascii_isupper(parsed.workload[prefix.size()])) {
            parsed.backend = backend;
            parsed.type.remove_prefix(prefix.size());
        }
    }
    // Any other backend puts a name of its own before the layer's type.
    if (!parsed.backend && parsed.workload.ends_with("Workload")) {
        const std::size_t type = findLayerType(parsed.workload);
        if (type > 0)
            parsed.backend = type == std::string_view::npos ? "Unknown backend" : parsed.workload.substr(0, type);
        parsed.type.remove_prefix(type == std::string_view::npos ? 0 : type);
    }
    // Old releases have a workload for each data type.
    for (const std::string_view suffix : {"Workload", "Float32", "Float16", "Float", "Uint8"})
        dropSuffix(parsed.type, suffix);
    for (const auto &[workload, type] : {Renaming{"CopyMemGeneric", "MemCopy"},
                                         {"ImportMemGeneric", "MemImport"},
                                         {"SyncMemGeneric", "MemSync"},
                                         {"DepthwiseConvolution", "DepthwiseConvolution2d"}}) {
        if (parsed.type == workload)
            parsed.type = type;
    }
    return parsed;
}

Layer describeLayer(const WorkloadLabel &label, std::size_t ordinal, const WorkloadDetail *detail)
{
    Layer layer{.operation = Operation{.type = std::string(label.type)},
                .attributes = {{"workload", std::string(label.workload)}}};
    if (label.type.starts_with("Mem") || label.type.starts_with("ConvertFp") || label.type.starts_with("ConvertBf"))
        layer.role = label.type.starts_with("Mem") ? LayerRole::Boundary : LayerRole::Copy;
    if (isOneOf(label.type, {"Quantize", "Dequantize", "Cast", "Permute", "Transpose"}))
        layer.role = LayerRole::Conversion;
    armnn::setName(layer, label.layerName.empty() ? fmt::format("{} #{}", label.type, ordinal) : label.layerName);
    if (label.backend)
        armnn::setBackend(layer, *label.backend);
    if (detail) {
        layer.operation->inputs = detail->inputs;
        layer.operation->outputs = detail->outputs;
        deriveFromTensors(*layer.operation);
        layer.attributes.insert(layer.attributes.end(), detail->descriptor.begin(), detail->descriptor.end());
    }
    return layer;
}

std::string describe(const Fallback &fallback)
{
    return fmt::format("{} refused {} of type {}{}{}.", fallback.backend, formatCount(fallback.count, "layer"),
                       fallback.layerType, fallback.reason.empty() ? "" : " ", fallback.reason);
}

void markInnerCopies(std::span<Layer> layers)
{
    const auto computes = [](const Layer &layer) { return layer.backend && layer.role != LayerRole::Boundary; };
    const auto end = std::find_if(layers.rbegin(), layers.rend(), computes).base();
    for (auto layer = std::ranges::find_if(layers, computes); layer < end; ++layer)
        layer->role = layer->role == LayerRole::Boundary ? LayerRole::Copy : layer->role;
}

bool markWaits(std::span<Layer> layers)
{
    bool isGpuBusy = false;
    bool usesGpu = false;
    for (Layer &layer : layers) {
        if (layer.type().starts_with("Mem") && std::exchange(isGpuBusy, false))
            layer.role = LayerRole::Wait;
        else if (layer.backendClass == BackendClass::Gpu && !layer.type().starts_with("Constant"))
            isGpuBusy = usesGpu = true;
    }
    return usesGpu;
}

void markFallbacks(std::span<Layer> layers, std::span<const Fallback> fallbacks)
{
    std::map<std::string_view, std::map<std::string_view, std::vector<const Fallback *>>> byTypeAndBackend;
    for (const Fallback &fallback : fallbacks)
        byTypeAndBackend[fallback.layerType][fallback.backend].push_back(&fallback);
    std::map<std::string_view, std::vector<Layer *>> layersByType;
    for (Layer &layer : layers)
        layersByType[layer.operation->type].push_back(&layer);

    constexpr std::size_t mostListed = 8;
    for (const auto &[type, byBackend] : byTypeAndBackend) {
        for (const auto &[backend, warnings] : byBackend | std::views::take(mostListed)) {
            std::uint64_t refusedCount = 0;
            std::vector<std::string> reasons;
            for (const Fallback *warning : warnings) {
                refusedCount += warning->count;
                if (reasons.size() < mostListed)
                    reasons.push_back(warning->reason);
            }
            std::vector<Layer *> elsewhere;
            for (Layer *layer : layersByType[type]) {
                if (layer->backend && layer->backend != backend)
                    elsewhere.push_back(layer);
            }
            // With more candidates than warnings, some never asked this backend, and nothing tells which.
            if (elsewhere.size() > refusedCount)
                continue;
            for (Layer *layer : elsewhere) {
                layer->fallbackReason = fmt::format("Not supported on {} {}", backend, fmt::join(reasons, " or "));
            }
        }
    }
}

} // namespace layerline::profiler
