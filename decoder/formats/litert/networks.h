#pragma once

#include "decoder/formats/litert/profile.h"
#include "model/trace/trace_builder.h"

namespace layerline::litert {

// A process for each run, with a network for each subgraph that ran. The one that the benchmark invoked comes first.
void addRuns(std::vector<Run> runs, TraceBuilder &builder);

} // namespace layerline::litert
