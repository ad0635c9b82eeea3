#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace layerline {

// The line without the colours of a terminal, and with a web page's no-break spaces as spaces. It may be a view of
// `room`.
std::string_view withoutStyling(std::string_view line, std::string &room);

// What a logger puts before each line, learnt from one of them. Its numbers and its spacing may change.
class LogPrefix
{
public:
    LogPrefix() = default;
    explicit LogPrefix(std::string_view example);

    // Empty for a line from another source.
    std::optional<std::string_view> strip(std::string_view line) const;

private:
    std::string m_pattern;
};

} // namespace layerline
