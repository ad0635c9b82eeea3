#pragma once

#include "model/operators/match_terms.h"

namespace layerline::matching {

// For a profile whose layers have only types. Arm NN runs layers by their longest distance from an input, and those at
// one distance in the order they were made: so the n-th layer of a family is the n-th such node in that order.
Outcome matchByOrder(const Graph &graph, const ModelFile &model);

// A profile's first and last copies are the network's inputs and outputs. Which is which it does not say.
void matchSoleEnds(const Graph &graph, const ModelFile &model, Nodes &nodes);

} // namespace layerline::matching
