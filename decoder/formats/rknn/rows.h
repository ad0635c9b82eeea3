#pragma once

#include "model/trace/layer.h"

#include <span>

namespace layerline::rknn {

struct Row {
    std::size_t id = 0;
    Layer layer;
    double nanoseconds = 0;

    // From the cells of a line, which are its words. Empty if it is no row of the layer table.
    static std::optional<Row> of(std::span<const std::string> cells);
};

} // namespace layerline::rknn
