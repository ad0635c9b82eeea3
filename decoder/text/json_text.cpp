#include "decoder/text/json_text.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <bit>

namespace layerline {
namespace {

bool startsWithEscape(std::string_view text)
{
    if (text.size() >= 6 && text[1] == 'u')
        return std::ranges::all_of(text.substr(2, 4), absl::ascii_isxdigit);
    return text.size() >= 2 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos;
}

void appendEscaped(std::string &json, std::string_view content)
{
    const bool hasEscapes = !hasLiteralBackslashes(content);
    while (!content.empty()) {
        const auto byte = static_cast<unsigned char>(content[0]);
        std::size_t length = 1;
        if (byte == '\\' && hasEscapes) {
            length = 2;
            json += content.substr(0, length);
        } else if (byte == '\\' || byte == '"' || byte < ' ') {
            json += fmt::format("\\u{:04x}", byte);
        } else if (const std::string_view character = content.substr(0, std::max(1, std::countl_one(byte)));
                   byte < 0x80 || simdjson::validate_utf8(character)) {
            length = character.size();
            json += character;
        } else {
            json += "\\ufffd";
        }
        content.remove_prefix(length);
    }
}

} // namespace

bool hasLiteralBackslashes(std::string_view content)
{
    bool hasControl = false;
    for (std::size_t at = content.find('\\'); at != content.npos; at = content.find('\\', at + 2)) {
        if (!startsWithEscape(content.substr(at)))
            return true;
        hasControl = hasControl || contains("bfnrt", content.substr(at + 1, 1));
    }
    // Every backslash of a path can pass for an escape. Then only a drive, or a Python frame's line number, tells.
    return hasControl && !contains(content, "\\\\") && !contains(content, "\\\"") &&
           (contains(content, ".py(") || (absl::ascii_isupper(content[0]) && content.substr(1).starts_with(":\\")));
}

std::string repairJson(std::string_view text)
{
    std::string json;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"') {
            const std::size_t end = stringEnd(text, at);
            json += '"';
            appendEscaped(json, text.substr(at + 1, end - at - 1));
            json += '"';
            at = end;
        } else if (const std::string_view next = text[at] == ',' ? text.substr(skipSpace(text, at + 1), 1) : "";
                   next != "}" && next != "]") {
            json += text[at];
        }
    }
    return json;
}

std::optional<Nanoseconds> parseMicroseconds(std::string_view text)
{
    const bool isNegative = text.starts_with('-');
    text.remove_prefix(isNegative ? 1 : 0);
    const auto takeDigits = [&text] {
        const std::string_view digits =
            text.substr(0, std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin());
        text.remove_prefix(digits.size());
        return digits;
    };
    const std::string_view whole = takeDigits();
    std::string_view fraction;
    if (text.starts_with('.')) {
        text.remove_prefix(1);
        fraction = takeDigits();
    }
    constexpr int maxExponent = 400;
    int exponent = 0;
    if (whole.empty() ||
        (!text.empty() && (absl::ascii_tolower(text[0]) != 'e' ||
                           !absl::SimpleAtoi({text.data() + 1, text.size() - 1}, &exponent) || exponent > maxExponent)))
        return std::nullopt;

    const auto digit = [&](std::size_t place) {
        if (place < whole.size())
            return whole[place] - '0';
        return place - whole.size() < fraction.size() ? fraction[place - whole.size()] - '0' : 0;
    };
    const std::int64_t places = std::ssize(whole) + 3 + exponent;
    Nanoseconds time = 0;
    for (std::int64_t place = 0; place < places; ++place) {
        if (time > maxTime / 10)
            return std::nullopt;
        time = time * 10 + digit(place);
    }
    time += places >= 0 && digit(places) >= 5 ? 1 : 0;
    if (time > maxTime)
        return std::nullopt;
    return isNegative ? -time : time;
}

} // namespace layerline
