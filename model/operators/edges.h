#pragma once

#include "model/operators/matching.h"

namespace layerline {

// Gives a graph without edges those of its model. A layer that the model lacks is put where it ran, which keeps it from
// looking like a branch; its edges are then not certain, and the graph says so.
void addEdges(Graph &graph, const ModelFile &model, const Matching &matching);

} // namespace layerline
