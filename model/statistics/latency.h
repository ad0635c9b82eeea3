#pragma once

#include "model/statistics/statistics.h"

// What the latencies of a network's inferences show by themselves, in the order they ran. Each is judged only against
// those with the same input shapes.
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
    Nanoseconds atStake = 0; // What the slower side lost in all.
};

struct ShapeGroup {
    StringId shapes{};
    std::uint64_t inferences = 0;
    Nanoseconds median = 0;
};

// Warm-up is neither a change of speed nor an outlier.
struct LatencyPattern {
    std::vector<ShapeGroup> shapeGroups;    // In order of first use.
    std::optional<SpeedChange> speedChange; // The one with most at stake, of those that last to the end.
    std::vector<InferenceId> outliers;      // Ascending. Each side of a change of speed is judged by itself.
    Nanoseconds outlierExcess = 0;
    InferenceId worstOutlier{}; // By its ratio to the usual latency, which is the next.
    double worstRatio = 0;

    static LatencyPattern of(const Network &network, InferenceRange range);
};

} // namespace layerline
