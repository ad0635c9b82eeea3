#pragma once

#include "model/base/types.h"

#include <cmath>

namespace layerline {

// Maps a range of time onto the pixels [left, left + width).
struct TimeScale {
    TimeRange range;
    double left = 0;
    double width = 1;

    double right() const { return left + width; }
    double nanosecondsPerPixel() const { return static_cast<double>(range.duration()) / width; }

    // Far outside the view it stops growing, since painters overflow.
    double toX(Nanoseconds time) const
    {
        // Subtract first: a double cannot hold an epoch timestamp to the nanosecond.
        return left + std::clamp(static_cast<double>(time - range.begin) / nanosecondsPerPixel(), -1e5, 1e5);
    }

    Nanoseconds toTime(double x) const
    {
        return range.begin + std::llround(std::clamp(x - left, 0.0, width) * nanosecondsPerPixel());
    }

    bool operator==(const TimeScale &) const = default;
};

} // namespace layerline
