#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace layerline::profiler {

inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

inline std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view space = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    return text.substr(0, text.find_last_not_of(space) + 1);
}

// Empty unless all of the text is the number.
template <typename Number>
std::optional<Number> parseNumber(std::string_view text)
{
    Number number{};
    const char *const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
    return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

} // namespace layerline::profiler
