#include "decoder/formats/onnx/shapes.h"

#include "model/operators/macs.h"

namespace layerline::models {
namespace {

constexpr std::int64_t unknown = -1;
// With every number below this, no sum or product of two of them overflows.
constexpr std::int64_t largest = std::int64_t{1} << 30;

bool isIn(std::string_view words, std::string_view type)
{
    for (std::size_t at = 0; !type.empty() && (at = words.find(type, at + 1)) != words.npos;) {
        if (words[at - 1] == ' ' && words.substr(at + type.size()).starts_with(' '))
            return true;
    }
    return false;
}

std::int64_t attribute(const ShapeQuestion &question, std::string_view name, std::size_t at, std::int64_t otherwise)
{
    const auto found = question.attributes.find(name);
    return found != question.attributes.end() && at < found->second.size() ? found->second[at] : otherwise;
}

std::int64_t extentOf(std::span<const std::int64_t> axes)
{
    const auto count = elementCount(axes);
    return count && *count <= std::uint64_t{largest} ? static_cast<std::int64_t>(*count) : unknown;
}

std::optional<Shape> broadcast(Shape left, Shape right)
{
    if (left.size() < right.size())
        left.swap(right);
    for (std::size_t back = 1; back <= right.size(); ++back) {
        std::int64_t &extent = left[left.size() - back];
        const std::int64_t other = right[right.size() - back];
        if (extent == 1 || (extent == unknown && other != 1))
            extent = other;
    }
    return left;
}

// Of a convolution or a pooling.
std::optional<Shape> slide(const ShapeQuestion &question, Shape shape, const Shape &kernel)
{
    if (shape.size() != kernel.size() + 2)
        return std::nullopt;
    for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
        std::int64_t &extent = shape[axis + 2];
        const std::int64_t stride = attribute(question, "strides", axis, 1);
        const std::int64_t before = attribute(question, "pads", axis, 0);
        const std::int64_t after = attribute(question, "pads", axis + kernel.size(), 0);
        const std::int64_t room =
            extent + before + after - (kernel[axis] - 1) * attribute(question, "dilations", axis, 1) - 1;
        if (extent < 0 || stride < 1 || kernel[axis] < 1) {
            extent = unknown;
        } else if (question.autoPad.starts_with("SAME")) {
            extent = (extent + stride - 1) / stride;
        } else if (room >= 0 && room <= largest && attribute(question, "ceil_mode", 0, 0) != 0) {
            const std::int64_t steps = (room + stride - 1) / stride;
            extent = steps * stride >= extent + before ? steps : steps + 1; // No window starts in the padding.
        } else {
            extent = room < 0 ? unknown : room / stride + 1;
        }
    }
    return shape;
}

std::optional<Shape> matrixProduct(const Shape &left, const Shape &right)
{
    if (left.size() < 2 || right.size() < 2)
        return std::nullopt;
    std::optional<Shape> shape = broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
    shape->insert(shape->end(), {left[left.size() - 2], right.back()});
    return shape;
}

std::optional<Shape> reshape(const Shape &input, Shape shape)
{
    for (std::size_t axis = 0; axis < std::min(shape.size(), input.size()); ++axis)
        shape[axis] = shape[axis] == 0 ? input[axis] : shape[axis];
    if (const auto open = std::ranges::find(shape, unknown); open != shape.end()) {
        *open = 1;
        const std::int64_t rest = extentOf(shape);
        *open = rest > 0 && extentOf(input) >= 0 ? extentOf(input) / rest : unknown;
    }
    return shape;
}

std::optional<Shape> concatenate(const ShapeQuestion &question)
{
    Shape shape = *question.inputs[0];
    std::int64_t axis = attribute(question, "axis", 0, 0);
    axis += axis < 0 ? std::ssize(shape) : 0;
    if (axis < 0 || axis >= std::ssize(shape))
        return std::nullopt;
    for (const std::optional<Shape> &input : question.inputs | std::views::drop(1)) {
        if (!input || input->size() != shape.size())
            return std::nullopt;
        shape[axis] = shape[axis] < 0 || (*input)[axis] < 0 ? unknown : shape[axis] + (*input)[axis];
    }
    return shape;
}

std::optional<Shape> transpose(const ShapeQuestion &question, const Shape &input)
{
    Shape shape;
    for (std::int64_t axis = 0; axis < std::ssize(input); ++axis) {
        const std::int64_t from = attribute(question, "perm", axis, std::ssize(input) - 1 - axis);
        if (from < 0 || from >= std::ssize(input))
            return std::nullopt;
        shape.push_back(input[from]);
    }
    return shape;
}

bool isTame(const ShapeQuestion &question)
{
    const auto isSmall = [](const Shape &numbers) {
        return std::ranges::all_of(numbers,
                                   [](std::int64_t number) { return -largest <= number && number <= largest; });
    };
    return std::ranges::all_of(question.inputs, [&](const auto &input) { return !input || isSmall(*input); }) &&
           std::ranges::all_of(question.attributes | std::views::values, isSmall);
}

} // namespace

std::optional<Shape> inferShape(const ShapeQuestion &question)
{
    if (question.inputs.empty() || !question.inputs[0] || !isTame(question))
        return std::nullopt;
    const std::string_view type = question.type;
    const Shape &first = *question.inputs[0];
    const std::size_t otherSlot = type.starts_with("QLinear") ? 3 : 1;
    const std::optional<Shape> other = otherSlot < question.inputs.size() ? question.inputs[otherSlot] : std::nullopt;

    if (isIn(" Relu Clip Sigmoid Tanh LeakyRelu PRelu Elu Selu Gelu HardSigmoid HardSwish Softplus Softmax LogSoftmax "
             "BatchNormalization InstanceNormalization LayerNormalization LRN Dropout Identity Cast QuantizeLinear "
             "DequantizeLinear DynamicQuantizeLinear Abs Neg Exp Log Sqrt Erf Reciprocal ",
             type))
        return first;
    if (isIn(" MaxPool AveragePool ", type) && question.attributes.contains("kernel_shape"))
        return slide(question, first, question.attributes.at("kernel_shape"));
    if (isIn(" GlobalAveragePool GlobalMaxPool ", type) && first.size() > 2) {
        Shape shape(first.size(), 1);
        std::copy_n(first.begin(), 2, shape.begin());
        return shape;
    }
    if (type == "Flatten") {
        std::int64_t axis = attribute(question, "axis", 0, 1);
        axis = std::clamp<std::int64_t>(axis < 0 ? axis + std::ssize(first) : axis, 0, std::ssize(first));
        return Shape{extentOf(std::span(first).first(axis)), extentOf(std::span(first).subspan(axis))};
    }
    if (type == "Reshape" && question.secondInputValues)
        return reshape(first, *question.secondInputValues);
    if (type == "Concat")
        return concatenate(question);
    if (type == "Transpose")
        return transpose(question, first);
    if (!other)
        return std::nullopt;
    if (isIn(" Add Sub Mul Div Pow QLinearAdd QLinearMul ", type) || (type == "Sum" && question.inputs.size() == 2))
        return broadcast(first, *other);
    if (isIn(" Conv FusedConv ConvInteger QLinearConv ", type) && other->size() > 2) {
        std::optional<Shape> shape = slide(question, first, {other->begin() + 2, other->end()});
        if (shape)
            (*shape)[1] = other->front();
        return shape;
    }
    if (isIn(" MatMul MatMulInteger QLinearMatMul ", type))
        return matrixProduct(first, *other);
    if (isIn(" Gemm FusedGemm ", type) && first.size() == 2 && other->size() == 2) {
        return Shape{first[attribute(question, "transA", 0, 0) != 0 ? 1 : 0],
                     (*other)[attribute(question, "transB", 0, 0) != 0 ? 0 : 1]};
    }
    return std::nullopt;
}

} // namespace layerline::models
