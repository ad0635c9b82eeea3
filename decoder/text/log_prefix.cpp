#include "decoder/text/log_prefix.h"

#include "decoder/text/json_text.h"

#include <absl/strings/ascii.h>

namespace layerline {

std::string_view withoutStyling(std::string_view line, std::string &room)
{
    constexpr std::string_view colour = "\x1b[";
    constexpr std::string_view noBreakSpace = "\u00a0";
    if (line.find(colour) == line.npos && line.find(noBreakSpace) == line.npos)
        return line;
    room.clear();
    while (!line.empty()) {
        std::size_t length = 1;
        if (line.starts_with(colour)) {
            length = std::min(line.find_first_not_of("0123456789;", colour.size()), line.size() - 1) + 1;
        } else if (line.starts_with(noBreakSpace)) {
            length = noBreakSpace.size();
            room += ' ';
        } else {
            room += line[0];
        }
        line.remove_prefix(length);
    }
    return room;
}

LogPrefix::LogPrefix(std::string_view example)
{
    for (const char byte : example) {
        const bool isDigit = absl::ascii_isdigit(byte);
        if (!isDigit || !m_pattern.ends_with('0'))
            m_pattern += isDigit ? '0' : byte;
    }
    std::erase_if(m_pattern, isSpace);
}

std::optional<std::string_view> LogPrefix::strip(std::string_view line) const
{
    std::size_t at = 0;
    for (const char expected : m_pattern) {
        const std::size_t start = skipSpace(line, at);
        if (expected == '0')
            at = std::min(line.find_first_not_of("0123456789", start), line.size());
        else
            at = start + (line.substr(start).starts_with(expected) ? 1 : 0);
        if (at == start)
            return std::nullopt;
    }
    return line.substr(at);
}

} // namespace layerline
