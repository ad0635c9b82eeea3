#pragma once

#include "model/base/problems.h"
#include "model/operators/model_file.h"

#include <tl/expected.hpp>

namespace layerline {

enum class MatchMethod : std::uint8_t { Names, Order };

struct Matching {
    MatchMethod method = MatchMethod::Names;
    std::vector<std::optional<std::size_t>> nodes; // For each layer, its position among the model's nodes.
};

// Which node each layer is. A refusal says how the two contradict each other, as the rest of a sentence.
tl::expected<Matching, Refusal> matchLayers(const Graph &graph, const ModelFile &model);

} // namespace layerline
