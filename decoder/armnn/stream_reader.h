#pragma once

#include "decoder/io/reader.h"

namespace layerline::armnn {

constexpr std::string_view formatName = "armnn-timeline";

// What an Arm NN process sends to a profiler, or writes to its outgoing capture file. Several of its readers can fill
// one builder, each adding a process.
Format streamFormat();

} // namespace layerline::armnn
