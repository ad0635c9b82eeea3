#pragma once

// This header needs only the standard library.

#include "model/base/parsing.h"

namespace layerline::armnn {

// Up to 22.02, whose version is "Armnn 28.0", a stream's times are those of CLOCK_MONOTONIC_RAW. Then the profiling
// client left the library and the header that chose that clock, and has std::chrono::steady_clock.
inline bool isOnRawClock(std::string_view softwareVersion)
{
    return leadingNumber<int>(softwareVersion.substr(softwareVersion.rfind(' ') + 1)).value_or(0) <= 28;
}

} // namespace layerline::armnn
