#pragma once

// JSON as profilers write it, which is not always JSON.

#include "model/base/types.h"

#include <optional>
#include <string>
#include <string_view>

namespace layerline {

constexpr bool isSpace(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

constexpr std::size_t skipSpace(std::string_view text, std::size_t at)
{
    while (at < text.size() && isSpace(text[at]))
        ++at;
    return at;
}

constexpr std::string_view escapeLetters = "\"\\/bfnrtu";

// Where the string that opens at `quote` ends: at its closing quote, at a line end that cuts it off, or at the end of
// the text if that cannot be told yet. Writers leave quotes in names unescaped, so a quote closes a string only when
// what may follow a string comes next. Sound JSON always passes that test.
inline std::size_t stringEnd(std::string_view text, std::size_t quote)
{
    bool hasEscapes = true;
    for (std::size_t at = quote + 1; at < text.size(); ++at) {
        const char byte = text[at];
        if (byte == '"') {
            const std::size_t next = skipSpace(text, at + 1);
            if (next == text.size())
                break;
            if (text[next] == ':' || text[next] == ',' || text[next] == '}' || text[next] == ']')
                return at;
        } else if (byte == '\\') {
            // One that starts no escape shows that the writer escapes none, and a path may end in one.
            hasEscapes = hasEscapes && (at + 1 == text.size() || escapeLetters.find(text[at + 1]) != text.npos);
            at += hasEscapes ? 1 : 0;
        } else if (byte == '\n') {
            return at;
        }
    }
    return text.size();
}

// Whether the backslashes in a string's text are those of a Windows path that was not escaped, as in torch\nn\init.py.
bool hasLiteralBackslashes(std::string_view content);

// Escapes what strings should have had escaped, replaces what is not UTF-8 in them, and drops trailing commas.
std::string repairJson(std::string_view text);

// A decimal number of microseconds, to the nearest nanosecond. Empty if it is no number, or beyond maxTime.
std::optional<Nanoseconds> parseMicroseconds(std::string_view text);

} // namespace layerline
