#pragma once

#include "model/base/types.h"

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>

// A table's columns are described once, and the window, the terminal, CSV, JSON and HTML each write them their way.
namespace layerline {

enum class Unit : std::uint8_t {
    Text, // It may come from a trace.
    Word, // One of ours.
    Id,   // A number or the like, written as it is.
    Count,
    Time,
    ExactTime,
    TimeChange,
    Share,
    Ratio,
    Quantity,
    Size, // In bytes.
};

using CellValue = std::variant<std::int64_t, std::uint64_t, double, std::string>;
using Cell = std::optional<CellValue>;

struct TableColumn {
    std::string_view key; // Its name for programs.
    std::string title;
    Unit unit = Unit::Text;
    std::function<Cell(std::size_t row)> cell; // It owns what it reads.
    std::string_view help;
    bool isSum = false;                 // Where it is empty, programs get a zero.
    CostUnit costUnit = CostUnit::Time; // What its times count.

    bool isTime() const { return unit == Unit::Time || unit == Unit::TimeChange; }
    // Then programs do not get it under its key, which promises nanoseconds.
    bool holdsCycles() const { return isTime() && costUnit != CostUnit::Time; }
    std::string_view exactUnit() const { return isTime() ? std::array{"ns", "cycles", "ticks"}[raw(costUnit)] : ""; }
    bool isNumber() const { return unit != Unit::Text && unit != Unit::Word; }
    // For people. Not yet made printable.
    std::string text(std::size_t row) const;
    // For programs, with times in nanoseconds.
    Cell exactCell(std::size_t row) const;
    std::string exactText(std::size_t row) const;
};

struct Table {
    std::size_t rowCount = 0;
    std::vector<TableColumn> columns;
    // The layers that a row stands for, the costliest first.
    std::function<std::span<const LayerId>(std::size_t row)> layersOf = [](std::size_t) {
        return std::span<const LayerId>();
    };

    // Those of these columns that it has, in this order.
    Table only(std::initializer_list<std::string_view> keys) const;
    // The same, where all its times are costs in that unit.
    Table countedIn(CostUnit costUnit) &&;
    // For the bars behind a column of shares.
    double largestShare() const;
};

} // namespace layerline
