#include "decoder/formats/litert/delegates.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

#include <array>

namespace layerline::litert {
namespace {

using Meaning = std::pair<std::string_view, std::string_view>;

std::string inLowerCase(std::string_view text)
{
    return absl::AsciiStrToLower(std::string(text));
}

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

Backend delegateNamed(std::string_view name)
{
    struct Known {
        std::string_view sign;
        std::string_view name;
        BackendClass backendClass;
    };
    using enum BackendClass;
    constexpr std::array<Known, 15> known{{{"xnnpack", "XNNPACK", CpuLibrary},
                                           {"flex", "Flex", Cpu},
                                           {"gpu", "GPU", Gpu},
                                           {"metal", "GPU", Gpu},
                                           {"mldrift", "GPU", Gpu},
                                           {"ml_drift", "GPU", Gpu},
                                           {"litert_cl", "GPU", Gpu},
                                           {"litert_opengl", "GPU", Gpu},
                                           {"nnapi", "NNAPI", Accelerator},
                                           {"hexagon", "Hexagon", Accelerator},
                                           {"coreml", "Core ML", Accelerator},
                                           {"armnn", "Arm NN", Accelerator},
                                           {"qnn", "QNN", Accelerator},
                                           {"edgetpu", "Edge TPU", Accelerator},
                                           {"ethos", "Ethos-U", Accelerator}}};
    const std::string lower = inLowerCase(name);
    for (const Known &each : known) {
        if (contains(lower, each.sign))
            return {std::string(each.name), each.backendClass};
    }
    return {name.empty() || name == "DELEGATE" || name == "EXTERNAL" ? "Delegate" : std::string(name)};
}

bool isDelegateType(std::string_view type, const Run &run)
{
    return contains(inLowerCase(type), "delegate") || type.starts_with("LITERT_") || run.delegateTypes.contains(type);
}

std::optional<Backend> backendOfCompiledOperator(std::string_view type)
{
    if (isOneOf(type, {"edgetpu-custom-op", "ethos-u", "NeutronGraph", "DISPATCH_OP"}))
        return delegateNamed(type);
    return std::nullopt;
}

std::optional<Backend> backendOfKernel(std::string_view kernel)
{
    if (contains(kernel, " (N"))
        return delegateNamed("xnnpack");
    // "convolution_2d 1 -> relu 2"
    const std::size_t space = kernel.find(' ');
    if (space != kernel.npos && absl::ascii_islower(kernel[0]) && leadingNumber<int>(kernel.substr(space + 1)))
        return delegateNamed("gpu");
    return std::nullopt;
}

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
    const std::string lower = inLowerCase(kernel.substr(0, kernel.find_first_of(" _")));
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

} // namespace layerline::litert
