#pragma once

#include <nlohmann/json.hpp>

#include <optional>

#include "model/tables/table.h"

namespace layerline {

using Json = nlohmann::ordered_json;

template <typename T>
Json orNull(const std::optional<T> &value)
{
    return value ? Json(*value) : Json();
}

// An object for each row, with the columns' keys.
// Under a key that ends in "_ns". A cost that is no time leaves that null, and goes under "_cycles".
inline void putCost(Json &object, std::string_view key, Json cost, CostUnit unit)
{
    object[std::string(key)] = unit == CostUnit::Time ? cost : Json();
    if (unit != CostUnit::Time)
        object[std::string(key.substr(0, key.rfind('_'))) + "_cycles"] = std::move(cost);
}

inline Json rowsJson(const Table &table)
{
    Json rows = Json::array();
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        Json &object = rows.emplace_back();
        for (const TableColumn &column : table.columns) {
            const Cell cell = column.exactCell(row);
            putCost(object, column.key,
                    cell ? std::visit([](const auto &value) { return Json(value); }, *cell) : Json(),
                    column.isTime() ? column.costUnit : CostUnit::Time);
        }
    }
    return rows;
}

} // namespace layerline
