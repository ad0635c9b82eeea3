#include "decoder/text/json_records.h"

#include "decoder/text/fields.h"
#include "decoder/text/json_text.h"

namespace layerline {

std::string textOf(const nlohmann::json &object, const char *key)
{
    const auto member = object.find(key);
    return member != object.end() && member->is_string() ? member->get<std::string>() : "";
}

std::optional<double> JsonRecord::amount(const char *key) const
{
    const auto member = value.find(key);
    return parseAmount(member != value.end() && member->is_number() ? member->dump() : text(key));
}

std::string JsonRecord::text(const char *key) const
{
    return textOf(value, key);
}

bool forEachFlatObject(std::string_view text, const std::function<void(const JsonRecord &)> &visit)
{
    constexpr std::size_t longestObject = std::size_t{1} << 20;
    std::size_t start = text.npos;
    std::ptrdiff_t depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char byte = text[at];
        depth += byte == '{' || byte == '[' ? 1 : byte == '}' || byte == ']' ? -1 : 0;
        if (byte == '"' && depth > 0) {
            at = stringEnd(text, at);
        } else if (byte == '{') {
            start = at;
        } else if (byte == '}' && start != text.npos) {
            const std::string_view object = text.substr(start, std::min(at + 1 - start, longestObject));
            visit({nlohmann::json::parse(repairJson(object), nullptr, false), std::exchange(start, text.npos)});
        }
    }
    return depth <= 0;
}

} // namespace layerline
