#include "decoder/text/onnx_names.h"

#include "model/base/parsing.h"

#include <fmt/format.h>

namespace layerline {

std::string_view onnxSourceName(std::string_view name)
{
    constexpr std::string_view token = "_token_";
    constexpr int mostPasses = 8;
    // Each optimiser adds its own, so they come in any order.
    for (int pass = 0; pass < mostPasses; ++pass) {
        const std::size_t length = name.size();
        for (const std::string_view prefix : {"fused ", "fused_"})
            name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
        if (const std::string_view stem = withoutTrailing(name, "0123456789"); stem.ends_with(token))
            name = stem.substr(0, stem.size() - token.size());
        if (name.ends_with("Fusion") || name.ends_with("Fusion/"))
            name = name.substr(0, name.rfind('/', name.size() - 2));
        for (const std::string_view suffix : {"_nchwc", "_quant"})
            name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
        if (name.size() == length)
            break;
    }
    return name;
}

std::string inlinedCallName(std::string_view function, std::uint32_t call)
{
    return call == 0 ? std::string(function) : fmt::format("{}#{}", function, call);
}

} // namespace layerline
