#pragma once

#include "decoder/formats/armnn_profiler/profile.h"
#include "model/trace/trace_builder.h"

namespace layerline::profiler {

// Adds each profile as a network of the process, with its layers and its spans.
void writeNetworks(std::span<Profile> profiles, const StringPool &labels, Process process, TraceBuilder &builder);

} // namespace layerline::profiler
