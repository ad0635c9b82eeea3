#pragma once

#include "decoder/formats/armnn_profiler/profile.h"

namespace layerline::profiler {

// What "stem/conv_NeonConvolution2dWorkload_Execute" tells.
struct WorkloadLabel {
    std::string_view layerName; // Empty before 23.08.
    std::string_view workload;
    std::string_view type; // As Arm NN names layers: "Convolution2d", "MemCopy".
    std::optional<std::string_view> backend;

    static WorkloadLabel parse(std::string_view label);
};

// `ordinal` counts the network's layers of this type from 1, and names one that has no name.
Layer describeLayer(const WorkloadLabel &label, std::size_t ordinal, const WorkloadDetail *detail);

// "GpuAcc refused a layer of type Pad for input data type ... (reason: ...)."
std::string describe(const Fallback &fallback);

// Only their place tells the copies between backends from those of the inputs and outputs.
void markInnerCopies(std::span<Layer> layers);
// For a profile without kernel times. Returns whether any layer is only enqueued on the GPU.
bool markWaits(std::span<Layer> layers);
// Gives the reason to each layer that must be one of those refused. A warning names only a type and a backend.
void markFallbacks(std::span<Layer> layers, std::span<const Fallback> fallbacks);

} // namespace layerline::profiler
