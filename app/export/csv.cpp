#include "app/export/report.h"
#include "model/base/text.h"
#include "model/tables/change_table.h"
#include "model/tables/layer_table.h"

#include <absl/strings/str_replace.h>

namespace layerline {
namespace {

void writeCsv(std::ostream &out, const Table &table, bool hasHeading)
{
    const auto writeLine = [&](const auto &cellOf) {
        for (const TableColumn &column : table.columns)
            out << cellOf(column) << (&column == &table.columns.back() ? "\r\n" : ",");
    };
    if (hasHeading)
        writeLine([](const TableColumn &column) { return column.key; });
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        writeLine([row](const TableColumn &column) {
            std::string text = column.holdsCycles() ? "" : column.exactText(row);
            if (column.unit != Unit::Text)
                return text;
            return (couldBeFormula(text) ? "\"'" : "\"") + absl::StrReplaceAll(printable(text), {{"\"", "\"\""}}) + '"';
        });
    }
}

} // namespace

void writeLayerCsv(std::ostream &out, const Report &report)
{
    const auto write = [&](const Table &table, bool hasHeading) {
        writeCsv(out,
                 table.only({"network", "layer", "name", "backend", "op", "count", "total_ns", "share", "min_ns",
                             "median_ns", "p95_ns", "max_ns", "macs", "self_ns", "mean_ns", "covers", "mean_cycles"}),
                 hasHeading);
    };
    write(layerTableForPrograms(nullptr), true);
    for (const SummaryPtr &summary : report.networks)
        write(layerTableForPrograms(summary), false);
}

void writeComparisonCsv(std::ostream &out, const std::shared_ptr<const Comparison> &comparison)
{
    writeCsv(out,
             changeTableForPrograms(comparison)
                 .only({"name", "base_name", "status", "base_median_ns", "new_median_ns", "ratio", "drift_ratio",
                        "own_ratio", "cost_ns", "p_value", "own_ratio_low", "own_ratio_high", "smallest_change"}),
             true);
}

} // namespace layerline
