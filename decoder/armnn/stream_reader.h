#pragma once

#include "decoder/io/reader.h"

namespace layerline::armnn {

constexpr std::string_view formatName = "armnn-timeline";

// Reads what an Arm NN process sends to a profiler, or writes to its outgoing capture file. Several readers can fill
// one builder, each adding a process.
std::unique_ptr<Reader> makeStreamReader(TraceBuilder &builder);

} // namespace layerline::armnn
