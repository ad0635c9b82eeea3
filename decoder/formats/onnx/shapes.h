#pragma once

#include "model/trace/network.h"

#include <map>

namespace layerline::models {

using Shape = std::vector<std::int64_t>;

struct ShapeQuestion {
    std::string_view type;
    std::vector<std::optional<Shape>> inputs;
    std::optional<Shape> secondInputValues;       // If it is a short constant list, as Reshape's is.
    std::map<std::string_view, Shape> attributes; // Those that are integers.
    std::string_view autoPad;
};

// Exporters leave out the shapes between operators. This gives the first output's for the operators that common
// networks are made of, and nothing for the rest. ONNX's own inference is not used: it trusts the file, and a damaged
// one can crash it.
std::optional<Shape> inferShape(const ShapeQuestion &question);

} // namespace layerline::models
