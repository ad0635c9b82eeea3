#include "decoder/formats/litert/delegates.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

#include <array>

namespace layerline::litert {
namespace {

std::string inLowerCase(std::string_view text)
{
    return absl::AsciiStrToLower(std::string(text));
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

} // namespace layerline::litert
