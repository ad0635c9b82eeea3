#include "model/tables/table.h"

#include "model/base/text.h"
#include "model/graph/wording.h"

#include <fmt/format.h>

namespace layerline {

std::string TableColumn::text(std::size_t row) const
{
    const Cell value = cell(row);
    if (!value)
        return "–";
    switch (unit) {
    case Unit::Count:
        return formatCount(std::get<std::uint64_t>(*value));
    case Unit::Time:
        return formatCost(std::get<Nanoseconds>(*value), costUnit);
    case Unit::ExactTime:
        return formatExactTime(std::get<Nanoseconds>(*value));
    case Unit::TimeChange:
        return formatChange(std::get<Nanoseconds>(*value), costUnit);
    case Unit::Share:
        return formatPercent(std::get<double>(*value));
    case Unit::Ratio:
        return formatRatio(std::get<double>(*value));
    case Unit::Quantity:
    case Unit::Size:
        return formatQuantity(static_cast<double>(std::get<std::uint64_t>(*value)), unit == Unit::Size ? "B" : "");
    default:
        return exactText(row);
    }
}

Cell TableColumn::exactCell(std::size_t row) const
{
    Cell value = cell(row);
    return value || !isSum ? value : unit == Unit::Share ? Cell(0.0) : Cell(0);
}

std::string TableColumn::exactText(std::size_t row) const
{
    const Cell value = exactCell(row);
    if (value && unit == Unit::Share)
        return fmt::format("{:.6f}", std::get<double>(*value));
    return value ? std::visit([](const auto &each) { return fmt::format("{}", each); }, *value) : "";
}

Table Table::only(std::initializer_list<std::string_view> keys) const
{
    Table table{rowCount, {}, layersOf};
    for (const std::string_view key : keys)
        std::ranges::copy_if(columns, std::back_inserter(table.columns),
                             [&](const TableColumn &each) { return each.key == key; });
    return table;
}

Table Table::countedIn(CostUnit costUnit) &&
{
    for (TableColumn &column : columns)
        column.costUnit = costUnit;
    return std::move(*this);
}

double Table::largestShare() const
{
    double largest = std::numeric_limits<double>::min();
    const auto shares = std::ranges::find(columns, Unit::Share, &TableColumn::unit);
    for (std::size_t row = 0; row < rowCount && shares != columns.end(); ++row)
        largest = std::max(largest, std::get<double>(shares->cell(row).value_or(0.0)));
    return largest;
}

} // namespace layerline
