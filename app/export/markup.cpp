#include "app/export/markup.h"

#include "model/base/scales.h"
#include "model/base/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <simdjson.h>

namespace layerline::report {

std::string heatColour(double level)
{
    return fmt::format("#{:06X}", colourAlong(lightHeat, level));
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
