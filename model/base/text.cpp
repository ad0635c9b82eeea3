#include "model/base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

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

// Its code and its length in UTF-8. A byte that starts no character stands for itself.
std::pair<std::uint32_t, std::size_t> firstCharacter(std::string_view text)
{
    const auto *bytes = reinterpret_cast<const utf8proc_uint8_t *>(text.data());
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(bytes, std::ssize(text), &code);
    if (length < 1)
        return {bytes[0], 1};
    return {code, length};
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

std::string formatCost(double cost, CostUnit unit)
{
    if (unit == CostUnit::Time)
        return formatDuration(cost);
    std::string number = formatQuantity(std::round(cost));
    std::erase(number, ' ');
    return number + (unit == CostUnit::Cycles ? " cycles" : " ticks");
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

std::string withoutCounters(std::string_view name, std::string_view placeholder)
{
    const auto isDigit = [&](std::size_t at) {
        return at < name.size() && std::isdigit(static_cast<unsigned char>(name[at]));
    };
    std::string shared;
    for (std::size_t at = 0; at < name.size();) {
        std::size_t end = at;
        while (isDigit(end))
            ++end;
        const bool isSize = at >= 2 && name[at - 1] == 'x' && isDigit(at - 2);
        const bool counts =
            end > at && !isSize && (end == name.size() || !std::isalpha(static_cast<unsigned char>(name[end])));
        end = std::max(end, at + 1);
        shared += counts ? placeholder : name.substr(at, end - at);
        at = end;
    }
    return shared;
}

std::string shortened(std::string_view text, std::size_t characters)
{
    const auto skip = [text](std::size_t at, std::size_t count) {
        for (; count > 0 && at < text.size(); --count)
            at += firstCharacter(text.substr(at)).second;
        return at;
    };
    if (skip(0, std::max<std::size_t>(characters, 2)) == text.size())
        return std::string(text);
    const std::size_t tail = std::max<std::size_t>(characters / 2, 1);
    const std::size_t head = std::max(characters, tail + 1) - tail - 1;
    std::size_t tailStart = 0;
    for (std::size_t lead = skip(0, tail); lead < text.size(); lead = skip(lead, 1))
        tailStart = skip(tailStart, 1);
    return fmt::format("{}…{}", text.substr(0, skip(0, head)), text.substr(tailStart));
}

std::size_t terminalWidth(std::string_view text)
{
    std::size_t width = 0;
    while (!text.empty()) {
        const auto [code, bytes] = firstCharacter(text);
        width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(code));
        text.remove_prefix(bytes);
    }
    return width;
}

bool couldBeFormula(std::string_view cell)
{
    const std::size_t first = cell.find_first_not_of(std::string_view(" \t\r\n\0", 5));
    return cell.starts_with('\t') || cell.starts_with('\r') ||
           (first != std::string_view::npos && std::string_view("=+-@").find(cell[first]) != std::string_view::npos);
}

} // namespace layerline
