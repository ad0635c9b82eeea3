#pragma once

// Single lines of benchmark_model's text and CSV.

#include "decoder/formats/litert/profile.h"

namespace layerline::litert {

struct TableRow {
    Row row;
    double percent = 0; // Of the block's time.
};

// A row of Run Order or of Top by Computation Time. It is found by its two percentages, so that it needs no heading,
// and reads the same whatever a paste or a spreadsheet did to the separators.
std::optional<TableRow> parseRow(std::string_view line);

// Whether it heads such rows, but with columns that were added, removed or moved.
bool isChangedHeading(std::string_view line);

// From "count=50 first=10500 curr=9980 min=9850 max=10500 avg=10000 std=90", in microseconds.
std::optional<Figures> parseFigures(std::string_view text);

} // namespace layerline::litert
