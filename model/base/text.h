#pragma once

#include "model/base/types.h"

#include <string>
#include <string_view>

namespace layerline {

// Three significant digits in the unit that suits: "412 ns", "1.25 ms".
std::string formatDuration(double nanoseconds);
inline std::string formatDuration(Nanoseconds duration)
{
    return formatDuration(static_cast<double>(duration));
}

// The same, or "12.5k cycles".
std::string formatCost(double cost, CostUnit unit);
inline std::string formatCost(Nanoseconds cost, CostUnit unit)
{
    return formatCost(static_cast<double>(cost), unit);
}

// Every nanosecond, in the unit that suits: "1.250 317 ms".
std::string formatExactTime(Nanoseconds time);

std::string formatCount(std::uint64_t count);                            // "12,501,632"
std::string formatCount(std::uint64_t count, std::string_view noun);     // "1 layer", "2 layers"
std::string formatPercent(double fraction);                              // "12.5%"
std::string formatQuantity(double quantity, std::string_view unit = {}); // "12.5 M", "1.20 GB"

inline std::string_view verbFor(std::size_t count, std::string_view singular, std::string_view plural)
{
    return count == 1 ? singular : plural;
}

// Text from a trace as one line that cannot steer a terminal: control characters and bidirectional overrides are
// spelled out.
std::string printable(std::string_view text);

// At most `characters` of UTF-8 text, with an ellipsis for what was taken out of the middle.
std::string shortened(std::string_view text, std::size_t characters);
// A number that ends a part of a name counts its repeats: "layer.12" and "block3_relu", but not "conv3x3".
std::string withoutCounters(std::string_view name, std::string_view placeholder = "*");
// The columns that printable text takes: two for a Chinese character, none for a combining accent.
std::size_t terminalWidth(std::string_view text);
// A spreadsheet would run it, quoted or not, unless an apostrophe comes first.
bool couldBeFormula(std::string_view cell);

} // namespace layerline
