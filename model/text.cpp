#include "model/text.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <span>

namespace layerline {
namespace {

constexpr std::array<std::string_view, 4> timeUnits{"ns", "µs", "ms", "s"};

std::string scaled(double value, std::span<const std::string_view> units)
{
    std::size_t unit = 0;
    for (; unit + 1 < units.size() && std::abs(value) >= 999.5; ++unit)
        value /= 1000;
    const double size = std::abs(value);
    const int decimals = size >= 99.95 || (unit == 0 && value == std::round(value)) ? 0 : size >= 9.995 ? 1 : 2;
    return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

// Its code and its length in UTF-8. A byte that starts no character stands for itself.
std::pair<std::uint32_t, std::size_t> firstCharacter(std::string_view text)
{
    constexpr std::array<std::uint32_t, 5> lowestOfLength{0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t bytes = std::countl_one(lead);
    if (bytes < 2 || bytes > std::min<std::size_t>(4, text.size()))
        return {lead, 1};
    std::uint32_t code = lead & (0x7FU >> bytes);
    for (const char next : text.substr(1, bytes - 1)) {
        if ((next & 0xC0) != 0x80)
            return {lead, 1};
        code = code << 6 | (next & 0x3F);
    }
    if (code < lowestOfLength[bytes] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return {lead, 1};
    return {code, bytes};
}

} // namespace

std::string formatDuration(double nanoseconds)
{
    return scaled(std::round(nanoseconds) + 0.0, timeUnits); // Adding zero turns -0 into 0.
}

std::string formatExactTime(Nanoseconds time)
{
    std::uint64_t whole = time < 0 ? 0 - static_cast<std::uint64_t>(time) : time;
    std::string fraction;
    std::size_t unit = 0;
    for (; unit + 1 < timeUnits.size() && whole >= 1000; ++unit, whole /= 1000)
        fraction = fmt::format("{:03}{}{}", whole % 1000, fraction.empty() ? "" : " ", fraction);
    return fmt::format("{}{}{}{} {}", time < 0 ? "-" : "", whole, unit > 0 ? "." : "", fraction, timeUnits[unit]);
}

std::string formatCount(std::uint64_t count)
{
    return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", formatCount(count / 1000), count % 1000);
}

std::string formatCount(std::uint64_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string formatPercent(double fraction)
{
    return fraction > 0 && fraction < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", fraction * 100);
}

std::string formatQuantity(double quantity, std::string_view unit)
{
    constexpr std::array<std::string_view, 5> prefixes{"", "k", "M", "G", "T"};
    std::string text = scaled(quantity, prefixes).append(unit);
    if (text.ends_with(' '))
        text.pop_back();
    return text;
}

std::string printable(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const auto [code, bytes] = firstCharacter(text);
        if (code == '\n' || code == '\r' || code == '\t')
            result += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
        else if (code < 0x20 || (bytes == 1 && code >= 0x7F))
            result += fmt::format("\\x{:02x}", code);
        else if ((code >= 0x80 && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
                 (code >= 0x2066 && code <= 0x2069))
            result += fmt::format("\\u{:04x}", code);
        else
            result += text.substr(0, bytes);
        text.remove_prefix(bytes);
    }
    return result;
}

} // namespace layerline
