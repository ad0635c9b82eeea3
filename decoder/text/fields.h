#pragma once

// The cells of the tables that runtimes print, also after a spreadsheet has saved them.

#include "model/base/types.h"

#include <span>
#include <string>
#include <vector>

namespace layerline {

// Each removes a word, and the space around it.
std::string_view takeWord(std::string_view &text);
std::string_view takeLastWord(std::string_view &text);

// Trimmed and unquoted. The last of `most` fields keeps any separators in it. With a space, any run of space separates.
std::vector<std::string> splitFields(std::string_view line, char separator, std::size_t most = 256);

// Where a heading starts in its line, after any logger's prefix, and what separates its cells.
struct Heading {
    std::size_t start = 0;
    char separator = ' ';

    static std::optional<Heading> find(std::string_view line, std::string_view firstTitle);
};

// A time or a count: not negative, and small enough to be added up. A comma may stand for the point.
std::optional<double> parseAmount(std::string_view text);

// The amount that follows the label, as in "mean = 1.25 ms".
std::optional<double> amountAfter(std::string_view text, std::string_view label);

// The text after the first occurrence of the label.
std::optional<std::string_view> textAfter(std::string_view text, std::string_view label);

// "float16" for "FP16", "f16" or "Half". Empty for a word that is no type.
std::string_view precisionNamed(std::string_view word);

} // namespace layerline
