#pragma once

#include "model/operators/match_terms.h"

namespace layerline::matching {

// Runtimes name a layer that they made of several after the one that does the work.
std::string_view originalName(std::string_view name);

// For layers that are named after a node, or after its type and index.
Outcome matchByNames(const Graph &graph, const ModelFile &model);

} // namespace layerline::matching
