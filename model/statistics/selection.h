#pragma once

#include "model/base/types.h"

#include <array>
#include <span>

namespace layerline {

using Ranks = std::array<std::size_t, 3>; // Ascending.

// The values that would stand at those places if they were sorted. Reorders them.
std::array<Nanoseconds, 3> selectRanks(std::span<Nanoseconds> values, const Ranks &ranks);
// What medianOf() gives, several times as fast.
Nanoseconds medianOfTimes(std::span<Nanoseconds> values);

} // namespace layerline
