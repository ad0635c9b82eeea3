#pragma once

#include "model/operators/match_terms.h"

namespace layerline::matching {

// For layers that are named after a node, or after its type and index.
Outcome matchByNames(const Graph &graph, const ModelFile &model);

} // namespace layerline::matching
