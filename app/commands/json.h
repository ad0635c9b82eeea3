#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace layerline {

using Json = nlohmann::ordered_json;

template <typename T>
Json orNull(const std::optional<T> &value)
{
    return value ? Json(*value) : Json();
}

} // namespace layerline
