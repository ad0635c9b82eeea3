#pragma once

#include "model/trace/trace_builder.h"

namespace layerline::perfetto {

// The attributes in which a slice names the flows that pass through it, and those that end in it.
constexpr std::string_view flowKey = "flow";
constexpr std::string_view flowEndKey = "end of flow";

// Adds a flow from each slice to the next with the same id.
void joinFlows(TraceBuilder &builder);

} // namespace layerline::perfetto
