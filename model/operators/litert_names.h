#pragma once

#include "model/trace/layer.h"

namespace layerline {

// Gives a LiteRT operator a short name and its module. It has no name of its own, so they come from the tensor that it
// writes, or else from its type and index.
void nameLiteRtOperator(Layer &layer, std::string_view tensor, std::string_view type,
                        std::optional<std::uint32_t> index);

} // namespace layerline
