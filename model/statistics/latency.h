#pragma once

// What the latencies of a network's inferences show by themselves, in the order they ran.

#include "model/statistics/statistics.h"

namespace layerline {

struct WarmUp {
    std::uint32_t count = 0; // The network's first inferences.
    Nanoseconds steady = 0;  // The median of those that follow.
    Nanoseconds excess = 0;  // In all, over `steady`.
};

// Empty also when a live capture has let go of its first inferences.
std::optional<WarmUp> findWarmUp(const Network &network);

struct SpeedChange {
    InferenceId first{}; // The first at the new speed or, if it is gradual, about where the slope begins.
    Nanoseconds before = 0;
    Nanoseconds after = 0;
    bool isGradual = false;
};

// The clearest change that lasts to the end of the range. Warm-up does not count as one.
std::optional<SpeedChange> findSpeedChange(const Network &network, InferenceRange range);

// Inferences far slower than the rest, ascending, but for warm-up. Each side of `change` is judged by itself.
std::vector<InferenceId> findOutliers(const Network &network, InferenceRange range,
                                      const std::optional<SpeedChange> &change);

} // namespace layerline
