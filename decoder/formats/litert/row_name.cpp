#include "decoder/formats/litert/row_name.h"

#include "model/base/parsing.h"

namespace layerline::litert {

RowName RowName::of(const Row &row)
{
    constexpr std::string_view kernelMark = "Delegate/";
    constexpr std::size_t mostOutputs = 10'000;
    std::string_view text = row.name;
    if (const std::size_t slash = text.rfind('/');
        slash != text.npos && text.substr(0, slash) == row.type && parseNumber<std::int64_t>(text.substr(slash + 1)))
        return {.kind = Kind::Housekeeping};

    RowName name;
    if (const std::size_t colon = text.rfind(':'); colon != text.npos) {
        name.number = parseNumber<std::uint32_t>(text.substr(colon + 1));
        text = name.number ? text.substr(0, colon) : text;
    }
    if (text.starts_with(kernelMark)) {
        name.kind = Kind::Kernel;
        name.kernel = row.type == "DelegateOpInvoke" ? text.substr(kernelMark.size()) : row.type;
        return name;
    }
    if (text.starts_with('[') && text.ends_with(']'))
        text = text.substr(1, text.size() - 2);
    while (!text.empty() && name.outputs.size() < mostOutputs) {
        if (const std::string_view output = trimmed(takeUntil(text, ",")); !output.empty() && output != "Unknown")
            name.outputs.push_back(output);
    }
    return name;
}

} // namespace layerline::litert
