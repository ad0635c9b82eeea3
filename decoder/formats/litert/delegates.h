#pragma once

// What the names of delegates and of their kernels tell.

#include "decoder/formats/litert/profile.h"
#include "decoder/text/kernel_names.h"

namespace layerline::litert {

struct Backend {
    std::string name;
    BackendClass backendClass = BackendClass::Accelerator;

    bool operator==(const Backend &) const = default;
};

// From "TfLiteGpuDelegateV2", or from "GPU" as the log has it.
Backend delegateNamed(std::string_view name);

// Whether a node of this type stands for a partition.
bool isDelegateType(std::string_view type, const Run &run);

// Set for the custom operator that a vendor's compiler leaves in a model in place of what its NPU runs.
std::optional<Backend> backendOfCompiledOperator(std::string_view type);

// Set if the kernel is named in the manner of one delegate.
std::optional<Backend> backendOfKernel(std::string_view kernel);

} // namespace layerline::litert
