#include "model/operators/traffic.h"

#include "model/base/parsing.h"
#include "model/operators/macs.h"

namespace layerline {

std::optional<std::uint64_t> bytesOfTensors(std::span<const TensorInfo> tensors)
{
    constexpr std::uint64_t mostBits = std::uint64_t{1} << 50;
    std::uint64_t bits = 0;
    for (const auto &[shape, type] : tensors) {
        // A type's name holds its width, as in "int8" and "float16".
        const std::string_view digits =
            std::string_view(type).substr(std::min(type.find_first_of("123456789"), type.size()));
        const auto size =
            checkedProduct(elementCount(shape), type == "bool"     ? 8
                                                : type == "double" ? 64
                                                                   : leadingNumber<std::uint64_t>(digits));
        if (!size || *size > mostBits)
            return std::nullopt;
        bits += *size;
    }
    return bits / 8;
}

std::optional<std::uint64_t> trafficBytesOf(const Operation &operation)
{
    if (operation.inputs.empty() || operation.outputs.empty())
        return std::nullopt;
    const auto first = bytesOfTensors(std::span(operation.inputs).first(1));
    const auto others = bytesOfTensors(std::span(operation.inputs).subspan(1));
    const auto outputs = bytesOfTensors(operation.outputs);
    // A profile leaves out the weights that its runtime has packed.
    return first && others && outputs
               ? std::optional(*first + std::max(*others, operation.weightBytes.value_or(0)) + *outputs)
               : std::nullopt;
}

std::optional<std::uint64_t> activationBytesOf(const Operation &operation)
{
    const std::optional<std::uint64_t> all = trafficBytesOf(operation);
    if (!all || (operation.macs.value_or(0) > 0 && !operation.weightBytes))
        return std::nullopt;
    return *all - operation.weightBytes.value_or(0);
}

} // namespace layerline
