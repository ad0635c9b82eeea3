#include "decoder/formats/litert/lines.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

namespace layerline::litert {
namespace {

constexpr std::string_view separators = " \t,;\"|";

std::string_view takeFirstField(std::string_view &text)
{
    text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
    const std::string_view field = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(field.size());
    return field;
}

std::string_view takeLastField(std::string_view &text)
{
    text = withoutTrailing(text, separators);
    const std::string_view field = text.substr(text.find_last_of(separators) + 1);
    text.remove_suffix(field.size());
    return field;
}

std::string_view withoutSeparators(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
    return withoutTrailing(text, separators);
}

std::optional<double> numberUpTo(double most, std::string_view text)
{
    const auto number = parseNumber<double>(text);
    return number && *number >= 0 && *number <= most ? number : std::nullopt;
}

// The CSV has a tab for each comma of a name, which a paste turns into spaces.
std::string withCommas(std::string_view name)
{
    std::string restored;
    while (!name.empty()) {
        const std::size_t gap = std::min(name.find_first_not_of(" \t"), name.size());
        if (gap == 0)
            restored += name[0];
        else
            restored += gap > 1 ? ", " : name[0] == '\t' ? "," : " ";
        name.remove_prefix(std::max<std::size_t>(gap, 1));
    }
    return restored;
}

// In the text, a tab parts the type from whatever a logger put before it. To a spreadsheet, the commas of
// "Add (ND, F32)" part cells.
std::string typeFrom(std::string_view text)
{
    const std::size_t open = text.rfind(" (N");
    const std::size_t close = text.find(')', open);
    const std::size_t start = text.rfind('\t', close == text.npos ? close : open) + 1;
    if (close == text.npos)
        return std::string(trimmed(text.substr(start)));
    std::string type(text.substr(start, open - start));
    std::string_view list = text.substr(open + 1, close - open);
    for (const char *separator = " "; !list.empty(); separator = ", ")
        type.append(separator).append(takeFirstField(list));
    return std::string(trimmed(type.append(text.substr(close + 1))));
}

// `sign` is where the first of the two percentages ends.
std::optional<TableRow> parseRowAround(std::string_view line, std::size_t sign)
{
    constexpr double millisecond = 1e6;
    std::string_view right = line.substr(sign + 1);
    const bool isCsv = right.substr(0, right.find_first_not_of(separators)).find_first_of(",;") != right.npos;
    const std::string_view cumulative = takeFirstField(right);
    if (!cumulative.ends_with('%') || !parseNumber<double>(takeFirstField(right)))
        return std::nullopt;
    const auto calls = numberUpTo(mostCalls, takeFirstField(right));
    const std::string_view name = withoutSeparators(right);

    std::string_view left = line.substr(0, sign);
    // A block that took no time at all has "nan" for each share.
    const double percent = numberUpTo(mostCalls, takeLastField(left)).value_or(0);
    const auto mean = numberUpTo(longestCall / millisecond, takeLastField(left));
    if (!calls || name.empty() || !mean || !parseNumber<double>(takeLastField(left)))
        return std::nullopt;
    // Older releases have a start time here. A GPU kernel's name ends in a number too, after a mere space.
    std::string_view rest = left;
    if (const std::string_view start = takeLastField(rest);
        parseNumber<double>(start) &&
        (contains(start, ".") || rest.find_first_of("\t,;", rest.find_last_not_of(separators)) != rest.npos))
        left = rest;
    const std::string type = typeFrom(withoutSeparators(left));
    if (type.empty())
        return std::nullopt;
    return TableRow{{type, isCsv ? withCommas(name) : std::string(name), {*mean * millisecond, *calls}}, percent};
}

} // namespace

std::optional<TableRow> parseRow(std::string_view line)
{
    constexpr int mostSigns = 4;
    std::size_t sign = line.find('%');
    for (int tried = 0; sign != line.npos && tried < mostSigns; ++tried, sign = line.find('%', sign + 1)) {
        if (std::optional<TableRow> row = parseRowAround(line, sign))
            return row;
    }
    return std::nullopt;
}

bool isChangedHeading(std::string_view line)
{
    if (!contains(line, "times called"))
        return false;
    std::string letters;
    for (const char each : line) {
        if (absl::ascii_isalnum(each))
            letters += absl::ascii_tolower(each);
    }
    return contains(letters, "nodetype") && contains(letters, "name") &&
           !letters.ends_with("nodetypefirstavgmscdfmemkbtimescalledname") &&
           !letters.ends_with("nodetypestartfirstavgmscdfmemkbtimescalledname");
}

std::optional<Figures> parseFigures(std::string_view text)
{
    const auto number = [&](std::string_view key, double most) -> std::optional<double> {
        const std::size_t at = text.find(key);
        const auto value = at == text.npos ? std::nullopt : leadingNumber<double>(text.substr(at + key.size()));
        return value && *value >= 0 && *value <= most ? value : std::nullopt;
    };
    const auto time = [&](std::string_view key) -> std::optional<double> {
        const auto microseconds = number(key, longestCall / 1000);
        return microseconds ? std::optional(*microseconds * 1000) : std::nullopt;
    };
    const auto wholeTime = [&](std::string_view key) -> std::optional<Nanoseconds> {
        const auto value = time(key);
        return value ? std::optional(std::llround(*value)) : std::nullopt;
    };
    const auto count = number("count=", mostCalls);
    const auto last = time(" curr=");
    if (!count || *count < 1 || !last)
        return std::nullopt;

    Figures figures{
        .count = static_cast<std::uint64_t>(*count), .median = wholeTime(" median="), .p95 = wholeTime(" p95=")};
    // The deviation comes after the mean, so it shows that the mean was not cut.
    if (const auto mean = time(" avg="); mean && time(" std=")) {
        figures.mean = *mean;
        figures.min = wholeTime(" min=");
        figures.max = wholeTime(" max=");
        figures.deviation = time(" std=");
    } else if (figures.count == 1 || contains(text, "(all same)")) {
        figures.mean = *last;
        figures.min = figures.max = wholeTime(" curr=");
        figures.deviation = 0;
    } else {
        return std::nullopt;
    }
    figures.total = scaledTime(static_cast<Nanoseconds>(figures.count), figures.mean);
    return figures;
}

} // namespace layerline::litert
