#pragma once

#include "decoder/formats/litert/profile.h"

namespace layerline::litert {

// What the Name column tells. Its views point into the row.
struct RowName {
    enum class Kind : std::uint8_t {
        Node,        // An operator of the model, or the node that stands for a delegate's partition.
        Kernel,      // What a delegate ran.
        Housekeeping // Allocating tensors, applying a delegate.
    };

    Kind kind = Kind::Node;
    std::string_view kernel;
    std::vector<std::string_view> outputs; // Without those that have no name.
    std::optional<std::uint32_t> number;

    static RowName of(const Row &row);
};

} // namespace layerline::litert
