#include "decoder/report/markup.h"

#include "model/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <array>
#include <cmath>

namespace layerline::report {

std::string heatColour(double level)
{
    constexpr std::array stops{0xF3EFE8, 0xFDE0AE, 0xFBB462, 0xEE7D31, 0xBE430F};
    const double position = std::clamp(level, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    const auto channel = [&](int shift) {
        return std::lround(std::lerp(stops[stop] >> shift & 0xFF, stops[stop + 1] >> shift & 0xFF,
                                     position - static_cast<double>(stop)));
    };
    return fmt::format("#{:02X}{:02X}{:02X}", channel(16), channel(8), channel(0));
}

std::string asUtf8(std::string_view text)
{
    return simdjson::validate_utf8(text) ? std::string(text) : absl::CHexEscape({text.data(), text.size()});
}

std::string escaped(std::string_view text)
{
    // XML has no way to write the last two, which are not characters.
    return absl::StrReplaceAll(printable(asUtf8(text)), {{"&", "&amp;"},
                                                         {"<", "&lt;"},
                                                         {">", "&gt;"},
                                                         {"\"", "&quot;"},
                                                         {"'", "&#39;"},
                                                         {"\xEF\xBF\xBE", "\\ufffe"},
                                                         {"\xEF\xBF\xBF", "\\uffff"}});
}

} // namespace layerline::report
