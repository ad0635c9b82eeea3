#pragma once

// Estimates and tests that assume no distribution, and that a few stalls cannot move.

#include "model/base/percentile.h"
#include "model/base/types.h"

#include <cmath>
#include <span>

namespace layerline {

// A coarse clock reads zero for a short span, so these two count zero as one nanosecond.
inline double logOf(Nanoseconds time)
{
    return std::log(static_cast<double>(std::max<Nanoseconds>(time, 1)));
}

inline double ratioOf(Nanoseconds part, Nanoseconds whole)
{
    return part == whole ? 1 : static_cast<double>(part) / static_cast<double>(std::max<Nanoseconds>(whole, 1));
}

struct Weighted {
    double value = 0;
    double weight = 0;
};

// The weighted median, except that the heaviest item is no majority by itself while the others hold a twentieth of
// the weight: what one layer does alone is not shared. Sorts `items` and lowers that weight. Zero if there are none.
double sharedValue(std::span<Weighted> items);

} // namespace layerline
