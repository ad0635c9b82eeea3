#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>

namespace layerline {

// A row of a report in JSON. Each is parsed alone, so that damage costs only its own.
struct JsonRecord {
    nlohmann::json value; // Not an object if it is damaged.
    std::size_t offset = 0;

    // A number, also one that is written as a string.
    std::optional<double> amount(const char *key) const;
    std::string text(const char *key) const;
};

// Visits each object that holds no other. Returns whether the text ends with every bracket closed.
bool forEachFlatObject(std::string_view text, const std::function<void(const JsonRecord &)> &visit);

// Empty unless the object has a string of that name.
std::string textOf(const nlohmann::json &object, const char *key);

} // namespace layerline
