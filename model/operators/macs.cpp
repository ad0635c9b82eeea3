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

Shape inputAt(const Operation &operation, std::size_t slot)
{
    return slot < operation.inputs.size() ? Shape(operation.inputs[slot].shape) : Shape();
}

// ONNX Runtime's profile leaves out weights that it has packed, and then a bias or a scale stands in their slot.
Shape filterAt(const Operation &operation, std::size_t slot)
{
    return inputAt(operation, slot).size() >= 3 ? inputAt(operation, slot) : Shape();
}

// Of a matrix product whose first operand may have its rows and columns swapped, or its rows and its batch.
std::optional<std::uint64_t> summedExtent(Shape operand, Shape output)
{
    if (operand.size() < 2 || output.size() < operand.size())
        return std::nullopt;
    const Shape kept = output.last(operand.size()).first(operand.size() - 1);
    const Shape matrix = operand.last(2);
    const auto isBroadcast = [](std::int64_t from, std::int64_t to) { return from == to || from == 1; };
    if (std::ranges::equal(operand.first(operand.size() - 2), kept.first(kept.size() - 1), isBroadcast) &&
        std::ranges::count(matrix, kept.back()) > 0)
        return elementCount(matrix[0] == kept.back() ? matrix.last(1) : matrix.first(1));
    // Whatever their order, it is the one extent that the output does not keep.
    std::vector<std::int64_t> left(operand.begin(), operand.end());
    for (const std::int64_t extent : kept) {
        auto found = std::ranges::find(left, extent);
        if (found == left.end())
            found = std::ranges::find(left, 1);
        if (found == left.end())
            return std::nullopt;
        left.erase(found);
    }
    return elementCount(left);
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

std::optional<std::uint64_t> macsPerOutput(const Operation &operation)
{
    constexpr std::size_t mostAxes = 32;
    const std::string_view type = operation.type;
    const Shape first = inputAt(operation, 0);
    if (isOneOf(type, {"CONV_2D", "Conv", "FusedConv", "NhwcConv", "NhwcFusedConv", "ConvInteger"}))
        return productWithout(filterAt(operation, 1), 1, 0);
    if (type == "QLinearConv")
        return productWithout(filterAt(operation, 3), 1, 0);
    if (type == "DEPTHWISE_CONV_2D")
        return productWithout(filterAt(operation, 1), 1, 1);
    if (type == "CONV_3D")
        return productWithout(filterAt(operation, 1), 0, 1);
    if (type == "FULLY_CONNECTED")
        return productWithout(inputAt(operation, 1), 1, 0);
    if (isOneOf(type, {"MatMul", "MatMulInteger", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "QLinearMatMul",
                       "MatMulNBits", "MatMulBnb4"}))
        return first.empty() ? std::nullopt : elementCount(first.last(1));
    if (isOneOf(type, {"Gemm", "FusedGemm", "QGemm", "FusedMatMul", "TransposeMatMul", "BATCH_MATMUL"}) &&
        !operation.outputs.empty() && first.size() <= mostAxes)
        return summedExtent(first, operation.outputs[0].shape);
    return std::nullopt;
}

std::optional<std::uint64_t> countMacs(const Operation &operation)
{
    if (operation.outputs.empty() || operation.outputs[0].shape.empty())
        return std::nullopt;
    // A transposed convolution applies its filter once for each element of its input.
    if (operation.type == "ConvTranspose")
        return checkedProduct(productWithout(inputAt(operation, 0), 0, 0),
                              productWithout(filterAt(operation, 1), 1, 0));
    if (operation.type == "TRANSPOSE_CONV")
        return checkedProduct(productWithout(inputAt(operation, 2), 0, 0),
                              productWithout(filterAt(operation, 1), 0, 1));
    return checkedProduct(elementCount(operation.outputs[0].shape), macsPerOutput(operation));
}

std::optional<std::uint64_t> macsOfConvolution(Shape output, std::optional<std::uint64_t> weights)
{
    if (output.size() < 3 || output[1] <= 0 || !weights)
        return std::nullopt;
    return checkedProduct(elementCount(output), *weights / output[1]);
}

std::string formatShape(Shape shape, std::string_view times)
{
    std::string text;
    for (const std::int64_t extent : shape)
        text.append(text.empty() ? "" : times).append(extent < 0 ? "?" : std::to_string(extent));
    return text;
}

} // namespace layerline
