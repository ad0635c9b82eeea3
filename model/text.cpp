#include "model/text.h"

#include <fmt/core.h>

#include <array>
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
    const auto byteAt = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const unsigned byte = byteAt(at);
        const unsigned second = byteAt(at + 1);
        const unsigned third = byteAt(at + 2);
        if (byte == '\n' || byte == '\r' || byte == '\t') {
            result += byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t";
        } else if (byte < 0x20 || byte == 0x7F) {
            result += fmt::format("\\x{:02x}", byte);
        } else if (byte == 0xC2 && second >= 0x80 && second <= 0x9F) {
            result += fmt::format("\\u{:04x}", second);
            ++at;
        } else if (byte == 0xE2 && ((second == 0x80 && third >= 0xA8 && third <= 0xAE) ||
                                    (second == 0x81 && third >= 0xA6 && third <= 0xA9))) {
            result += fmt::format("\\u{:04x}", 0x2000 | (second & 0x3F) << 6 | (third & 0x3F));
            at += 2;
        } else {
            result += text[at];
        }
    }
    return result;
}

} // namespace layerline
