#pragma once

#include "model/operators/match_terms.h"

namespace layerline::matching {

// For layers that are named after a node, or after its type and index. `subgraph` is for those that do not tell theirs.
Outcome matchByNames(const Graph &graph, const ModelFile &model, std::uint32_t subgraph);

} // namespace layerline::matching
