#include "decoder/text/kernel_names.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

#include <array>

namespace layerline {
namespace {

using Meaning = std::pair<std::string_view, std::string_view>;

std::string_view precisionOfKernel(std::string_view kernel)
{
    // XNNPACK lists the layout, and then the types of the input, the output and the weights.
    const std::size_t comma = kernel.find(", ", kernel.find('('));
    if (comma == kernel.npos)
        return {};
    kernel.remove_prefix(comma + 2);
    const std::string_view input = kernel.substr(0, kernel.find_first_of(",)"));
    if (isOneOf(input, {"F32", "PF32"}))
        return "float32";
    if (isOneOf(input, {"F16", "PF16"}))
        return "float16";
    if (isOneOf(input, {"QS8", "PQS8", "QC8", "QD8", "QDU8", "QP8"}))
        return "int8";
    return input == "QU8" ? "uint8" : "";
}

} // namespace

KernelFacts KernelFacts::of(std::string_view kernel)
{
    // By the start of the name: XNNPACK's, then the GPU delegate's.
    constexpr std::array<Meaning, 29> operators{{{"Convolution (", "CONV_2D"},
                                                 {"Deconvolution (", "TRANSPOSE_CONV"},
                                                 {"Fully Connected (", "FULLY_CONNECTED"},
                                                 {"Dynamic Fully Connected (", "FULLY_CONNECTED"},
                                                 {"Batch Matrix Multiply (", "BATCH_MATMUL"},
                                                 {"Average Pooling (", "AVERAGE_POOL_2D"},
                                                 {"Max Pooling (", "MAX_POOL_2D"},
                                                 {"Mean (", "MEAN"},
                                                 {"Softmax (", "SOFTMAX"},
                                                 {"Add (", "ADD"},
                                                 {"Subtract (", "SUB"},
                                                 {"Multiply (", "MUL"},
                                                 {"Divide (", "DIV"},
                                                 {"Binary Elementwise (", "ADD"},
                                                 {"Constant Pad (", "PAD"},
                                                 {"Resize Bilinear (", "RESIZE_BILINEAR"},
                                                 {"Sigmoid (", "LOGISTIC"},
                                                 {"HardSwish (", "HARD_SWISH"},
                                                 {"PReLU (", "PRELU"},
                                                 {"convolution_2d ", "CONV_2D"},
                                                 {"convolution_winograd", "CONV_2D"},
                                                 {"convolution_transposed ", "TRANSPOSE_CONV"},
                                                 {"depthwise_convolution ", "DEPTHWISE_CONV_2D"},
                                                 {"fully_connected", "FULLY_CONNECTED"},
                                                 {"pooling_2d ", "MAX_POOL_2D"},
                                                 {"mean ", "MEAN"},
                                                 {"softmax ", "SOFTMAX"},
                                                 {"resize ", "RESIZE_BILINEAR"},
                                                 {"pad ", "PAD"}}};
    const auto known = std::ranges::find_if(operators, [&](Meaning each) { return kernel.starts_with(each.first); });
    const std::string lower = absl::AsciiStrToLower(std::string(kernel.substr(0, kernel.find_first_of(" _"))));
    KernelFacts facts{
        .operatorType = known == operators.end() ? "" : known->second,
        .isDepthwise = contains(kernel, "DWConv") || lower.starts_with("depthwise"),
        .isConversion = isOneOf(lower, {"convert", "cast", "quantize", "dequantize", "requantize"}) ||
                        kernel.starts_with("Pack LH"),
    };
    if (!facts.isConversion)
        facts.precision = precisionOfKernel(kernel);
    return facts;
}

} // namespace layerline
