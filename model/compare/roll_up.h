#pragma once

#include "model/compare/comparison.h"

namespace layerline {

// What a kind of layer costs in one inference on each side. It needs no layer to be matched.
struct KindChange {
    std::string name;
    Nanoseconds base = 0;
    Nanoseconds changed = 0;

    Nanoseconds change() const { return changed - base; }
};

enum class RollUp : std::uint8_t {
    Operator, // As each runtime spells it.
    Work,     // Operators that do the same, whatever their runtime and precision.
    Backend,
};

// The largest change first. Empty if a side does not know this of its layers.
std::vector<KindChange> rollUp(const Comparison &comparison, RollUp by);

} // namespace layerline
