#pragma once

#include "model/base/parsing.h"
#include "model/operators/family.h"
#include "model/trace/network.h"

// What Arm NN's names tell, in its stream and in its profiler's output alike.
namespace layerline::armnn {

inline NetworkInfo describeNetwork(ProcessId process, std::optional<Guid> guid = {})
{
    return {.process = process,
            .guid = guid,
            .mostRecordingTime = 20'000,
            .onReferenceBackend = "CpuAcc and GpuAcc are the optimised ones.",
            .onLaunchTiming =
                "For the GPU's own times, open the JSON of the built-in profiler with GPU profiling on: ExecuteNetwork "
                "-e, or the delegate's enable-internal-profiling with gpu-enable-profiling."};
}

inline void setBackend(Layer &layer, std::string_view backend)
{
    layer.backend = backend;
    layer.backendClass = backend == "CpuRef" || backend == "TosaRef"  ? BackendClass::Reference
                         : backend == "CpuAcc"                        ? BackendClass::Cpu
                         : backend == "GpuAcc" || backend == "GpuFsa" ? BackendClass::Gpu
                                                                      : BackendClass::Accelerator;
}

// From "Conv2D:0:4" or "Conv2D:0:4:RELU" of the TFLite parser, or from the delegate's "Convolution2d:4".
inline std::optional<ModelPlace> placeOfName(std::string_view name)
{
    std::string_view type = takeUntil(name, ":");
    ModelPlace place;
    while (!name.empty()) {
        const std::string_view part = takeUntil(name, ":");
        const auto number = parseNumber<std::uint32_t>(part);
        if (number && !place.subgraph)
            place.subgraph = std::exchange(place.index, number);
        else if (place.index && Family(part).isActivation())
            type = part;
        else if (place.index)
            return std::nullopt;
    }
    place.type = type;
    // The classic delegate calls a depthwise convolution so too.
    if (type == "Convolution3d")
        place.otherType = "DepthwiseConvolution2d";
    return place.index ? std::optional(place) : std::nullopt;
}

inline void setName(Layer &layer, std::string_view name)
{
    layer.name = name;
    layer.isNamed = !name.empty() && name != "<Unnamed>";
    // A fused layer is "fused-relu-into-conv".
    constexpr std::string_view into = "-into-";
    const std::size_t fused = name.rfind(into);
    layer.sourceName = fused == name.npos ? "" : name.substr(fused + into.size());
    if (constexpr std::string_view mark = "fused-"; fused != name.npos && fused > mark.size() && name.starts_with(mark))
        layer.fused = {std::string(name.substr(mark.size(), name.find(into) - std::min(name.find(into), mark.size())))};
    layer.place = placeOfName(fused == name.npos ? name : layer.sourceName);
    // The optimiser inserts "[ from (0) -> to (0) ]" and "convert_fp16_to_fp32-0-name".
    const bool isCopy = name.starts_with("[ ") && name.ends_with(") ]") && name.find(") -> ") != name.npos;
    const bool isConversion =
        name.starts_with("convert_") && name.size() > 20 && name.substr(12, 4) == "_to_" && name[20] == '-';
    if (isCopy || isConversion)
        layer.role = LayerRole::Copy;
    else
        layer.module = moduleOfPath(name);
}

} // namespace layerline::armnn
