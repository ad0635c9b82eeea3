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
inline Json rowsJson(const Table &table)
{
    Json rows = Json::array();
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        Json &object = rows.emplace_back();
        for (const TableColumn &column : table.columns) {
            const Cell cell = column.exactCell(row);
            object[std::string(column.key)] =
                cell ? std::visit([](const auto &value) { return Json(value); }, *cell) : Json();
        }
    }
    return rows;
}

} // namespace layerline
