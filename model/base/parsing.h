#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace layerline {

inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

inline bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words)
{
    return std::ranges::find(words, text) != words.end();
}

inline std::string_view withoutTrailing(std::string_view text, std::string_view characters)
{
    // find_last_not_of calls the C library for each character.
    while (!text.empty() && std::ranges::find(characters, text.back()) != characters.end())
        text.remove_suffix(1);
    return text;
}

inline std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view space = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    return withoutTrailing(text, space);
}

// Removes the text up to the next separator, and that.
inline std::string_view takeUntil(std::string_view &text, std::string_view separator)
{
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), part.size() + separator.size()));
    return part;
}

// Empty unless all of the text is the number.
template <typename Number>
std::optional<Number> parseNumber(std::string_view text)
{
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// The number that the text starts with.
template <typename Number>
std::optional<Number> leadingNumber(std::string_view text)
{
    Number number{};
    return std::from_chars(text.begin(), text.end(), number).ec == std::errc() ? std::optional(number) : std::nullopt;
}

} // namespace layerline
