#pragma once

#include "decoder/formats/armnn_profiler/profile.h"

namespace layerline::profiler {

// Makes the times of a 32-bit clock run on, taking each gap to be the shortest that fits. Returns whether the clock
// had wrapped or was negative.
bool unwrapClock(std::vector<Run> &runs);

} // namespace layerline::profiler
