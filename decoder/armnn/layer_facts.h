#pragma once

#include "model/trace/layer.h"

// What Arm NN's names tell, in its stream and in its profiler's output alike.
namespace layerline::armnn {

constexpr std::string_view onReferenceBackend = "CpuAcc and GpuAcc are the optimised ones.";

inline void setBackend(Layer &layer, std::string_view backend)
{
    layer.backend = backend;
    layer.backendClass = backend == "CpuRef" || backend == "TosaRef" ? BackendClass::Reference
                         : backend == "CpuAcc"                       ? BackendClass::Cpu
                         : backend == "GpuAcc"                       ? BackendClass::Gpu
                                                                     : BackendClass::Accelerator;
}

inline void setName(Layer &layer, std::string_view name)
{
    layer.name = name;
    layer.isNamed = !name.empty() && name != "<Unnamed>";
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
