#pragma once

#include "model/operators/model_file.h"
#include "model/trace/trace.h"

namespace layerline {

// A model with no profile: a network for each subgraph, whose layers have shapes, MACs and weights, and no times.
TracePtr traceOfModel(const ModelFile &model);

} // namespace layerline
