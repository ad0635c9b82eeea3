#pragma once

#include "model/trace/layer.h"

namespace layerline {

// Fills in what follows from an operation's tensors.
inline void deriveFromTensors(Operation &operation)
{
    if (operation.precision.empty() && !(operation.inputs.empty() && operation.outputs.empty()))
        operation.precision = (operation.inputs.empty() ? operation.outputs : operation.inputs).front().type;
    // ONNX gives a depthwise convolution no type of its own. Its weights are [channels, 1, size, size].
    operation.isDepthwise |=
        std::ranges::any_of(operation.inputs | std::views::drop(1), [&](const TensorInfo &weights) {
            const std::vector<std::int64_t> &input = operation.inputs.front().shape;
            const std::vector<std::int64_t> &shape = weights.shape;
            return input.size() == 4 && shape.size() == 4 && input[1] > 1 && shape[0] == input[1] && shape[1] == 1 &&
                   shape[2] == shape[3];
        });
}

} // namespace layerline
