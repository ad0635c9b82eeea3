#include "decoder/text/fields.h"

#include "model/base/parsing.h"

#include <absl/strings/ascii.h>

#include <array>
#include <utility>

namespace layerline {

std::string_view takeWord(std::string_view &text)
{
    text = trimmed(text);
    const std::string_view word = text.substr(0, text.find_first_of(" \t"));
    text = trimmed(text.substr(word.size()));
    return word;
}

std::string_view takeLastWord(std::string_view &text)
{
    text = trimmed(text);
    const std::string_view word = text.substr(text.find_last_of(" \t") + 1);
    text = trimmed(text.substr(0, text.size() - word.size()));
    return word;
}

std::vector<std::string> splitFields(std::string_view line, char separator, std::size_t most)
{
    std::vector<std::string> fields;
    if (separator == ' ') {
        for (line = trimmed(line); !line.empty();)
            fields.emplace_back(fields.size() + 1 == most ? std::exchange(line, {}) : takeWord(line));
        return fields;
    }
    for (bool hasMore = true; hasMore;) {
        std::string &field = fields.emplace_back();
        line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
        // Inside quotes, two of them stand for one.
        for (bool isFirst = true; line.starts_with('"'); isFirst = false) {
            line.remove_prefix(1);
            field.append(isFirst ? "" : "\"").append(takeUntil(line, "\""));
        }
        const std::size_t end = fields.size() == most ? line.npos : line.find(separator);
        field.append(trimmed(line.substr(0, end)));
        hasMore = end != line.npos;
        line.remove_prefix(hasMore ? end + 1 : 0);
    }
    return fields;
}

std::optional<Heading> Heading::find(std::string_view line, std::string_view firstTitle)
{
    const std::size_t at = line.find(firstTitle);
    if (at == line.npos)
        return std::nullopt;
    const bool isQuoted = at > 0 && line[at - 1] == '"';
    const std::string_view rest = line.substr(std::min(line.size(), at + firstTitle.size() + (isQuoted ? 1 : 0)));
    if (rest.empty() || !contains(",;\t| ", rest.substr(0, 1)))
        return std::nullopt;
    return Heading{at - (isQuoted ? 1 : 0), rest[0]};
}

std::optional<double> parseAmount(std::string_view text)
{
    constexpr double largest = 1e12;
    std::string number(trimmed(text).substr(0, 64));
    std::ranges::replace(number, ',', '.');
    const std::optional<double> amount = parseNumber<double>(number);
    return amount >= 0 && amount <= largest ? amount : std::nullopt;
}

std::optional<std::string_view> textAfter(std::string_view text, std::string_view label)
{
    const std::size_t at = text.find(label);
    return at == text.npos ? std::nullopt : std::optional(trimmed(text.substr(at + label.size())));
}

std::optional<double> amountAfter(std::string_view text, std::string_view label)
{
    std::string_view rest = textAfter(text, label).value_or("");
    return parseAmount(takeWord(rest));
}

std::string_view precisionNamed(std::string_view word)
{
    // Each is followed by its other spellings.
    constexpr std::array<std::string_view, 13> types{"float32 f32 fp32 float ",
                                                     "float16 f16 fp16 half ",
                                                     "bfloat16 bf16 ",
                                                     "float8 fp8 ",
                                                     "float4 fp4 ",
                                                     "int4 i4 ",
                                                     "uint4 u4 ",
                                                     "int8 i8 ",
                                                     "uint8 u8 ",
                                                     "int16 i16 ",
                                                     "int32 i32 ",
                                                     "int64 i64 ",
                                                     "bool boolean "};
    const std::string lower = absl::AsciiStrToLower(std::string(word));
    for (const std::string_view spellings : types) {
        for (std::string_view rest = spellings; !rest.empty();) {
            if (takeUntil(rest, " ") == lower)
                return spellings.substr(0, spellings.find(' '));
        }
    }
    return {};
}

} // namespace layerline
