#include "model/operators/macs.h"

#include "model/base/parsing.h"

namespace layerline {
namespace {

using Shape = std::span<const std::int64_t>;

// The product of the extents that are left without the first `front` and the last `back`.
std::optional<std::uint64_t> productWithout(Shape shape, std::size_t front, std::size_t back)
{
    if (shape.size() <= front + back)
        return std::nullopt;
    return elementCount(shape.subspan(front, shape.size() - front - back));
}

} // namespace

std::optional<std::uint64_t> checkedProduct(std::optional<std::uint64_t> left, std::optional<std::uint64_t> right)
{
    std::uint64_t product = 0;
    if (!left || !right || __builtin_mul_overflow(*left, *right, &product))
        return std::nullopt;
    return product;
}

std::optional<std::uint64_t> elementCount(Shape shape)
{
    std::optional<std::uint64_t> count = 1;
    for (const std::int64_t extent : shape)
        count = extent < 0 ? std::nullopt : checkedProduct(count, extent);
    return count;
}

std::optional<std::uint64_t> countMacs(const Operation &operation)
{
    if (operation.outputs.empty() || operation.outputs[0].shape.empty())
        return std::nullopt;
    const std::string_view type = operation.type;
    const Shape output = operation.outputs[0].shape;
    const auto input = [&](std::size_t slot) {
        return slot < operation.inputs.size() ? Shape(operation.inputs[slot].shape) : Shape();
    };
    const auto perOutput = [&](std::optional<std::uint64_t> factor) {
        return checkedProduct(elementCount(output), factor);
    };
    // ONNX Runtime's profile leaves out weights that it has packed, and then the bias stands in their slot.
    const auto filter = [&](std::size_t slot) { return input(slot).size() == output.size() ? input(slot) : Shape(); };

    if (isOneOf(type, {"CONV_2D", "Conv", "FusedConv", "NhwcFusedConv", "ConvInteger"}))
        return perOutput(productWithout(filter(1), 1, 0));
    if (type == "QLinearConv")
        return perOutput(productWithout(filter(3), 1, 0));
    if (type == "DEPTHWISE_CONV_2D")
        return perOutput(productWithout(filter(1), 1, 1));
    if (type == "CONV_3D")
        return perOutput(productWithout(filter(1), 0, 1));
    if (type == "FULLY_CONNECTED")
        return perOutput(productWithout(input(1), 1, 0));
    // A transposed convolution applies its filter once for each element of its input.
    if (type == "ConvTranspose")
        return checkedProduct(productWithout(input(0), 0, 0), productWithout(filter(1), 1, 0));
    if (type == "TRANSPOSE_CONV")
        return checkedProduct(productWithout(input(2), 0, 0), productWithout(filter(1), 0, 1));
    if (isOneOf(type, {"MatMul", "MatMulInteger", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "QLinearMatMul",
                       "MatMulNBits"}))
        return input(0).empty() ? std::nullopt : perOutput(elementCount(input(0).last(1)));
    if (isOneOf(type, {"Gemm", "FusedGemm", "QGemm", "FusedMatMul", "BATCH_MATMUL"}) && input(0).size() >= 2 &&
        output.size() >= 2) {
        // The first operand may be transposed: the summed extent is whichever of its last two is not the rows.
        const Shape matrix = input(0).last(2);
        const std::int64_t rows = output[output.size() - 2];
        if (matrix[0] == rows || matrix[1] == rows)
            return perOutput(elementCount(matrix[0] == rows ? matrix.last(1) : matrix.first(1)));
    }
    return std::nullopt;
}

std::string formatShape(Shape shape)
{
    std::string text;
    for (const std::int64_t extent : shape)
        text += (text.empty() ? "" : "x") + (extent < 0 ? "?" : std::to_string(extent));
    return text;
}

} // namespace layerline
