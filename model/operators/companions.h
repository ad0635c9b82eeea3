#pragma once

// The files that a runtime writes beside its profile: the graph that it built, or the clock of an estimate.

#include "model/base/problems.h"
#include "model/operators/matching.h"

namespace layerline {

// `built` has all that the runtime says of its layers, in the order that they run.
ModelFile modelOfBuiltGraph(Graph built);

// Gives the profile's layers what the built graph says of them, and returns which is which.
tl::expected<Matching, Refusal> takeBuiltLayers(Graph &graph, const ModelFile &model);

// Turns an estimate's cycles into times.
void applyClock(Graph &graph, double hertz);

} // namespace layerline
