#pragma once

#include "model/trace/layer.h"

namespace layerline {

// Empty if a shape or a type is not known.
std::optional<std::uint64_t> bytesOfTensors(std::span<const TensorInfo> tensors);

// The least that one execution must read and write: each of its tensors once. Empty if a shape or a type is not known.
std::optional<std::uint64_t> trafficBytesOf(const Operation &operation);
// The same without its weights. Empty also if it computes with weights whose size is not known.
std::optional<std::uint64_t> activationBytesOf(const Operation &operation);

} // namespace layerline
