#pragma once

#include "model/operators/matching.h"

namespace layerline {

// Gives each matched layer what the model knows of its node.
void describeLayers(Graph &graph, const ModelFile &model, const Matching &matching);

} // namespace layerline
