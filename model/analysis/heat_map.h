#pragma once

#include "model/statistics/inference_times.h"

namespace layerline {

// Inferences by layers, each layer against its own median. A column of several inferences holds the slowest of them
// for each layer, so no stall is averaged away.
struct HeatMap {
    // The logarithm of the ratio to the median. Levels are ordered as their ratios are, above `absent`.
    using Level = std::int8_t;
    static constexpr Level absent = std::numeric_limits<Level>::min();
    static constexpr int levelsPerDoubling = 16;

    NetworkId network{};
    std::size_t firstInference = 0;
    std::size_t inferenceCount = 0;
    std::size_t columnCount = 0;
    std::vector<LayerId> layers; // The rows: those that ran, in the order of the graph.
    std::vector<Level> levels;   // Row by row.
    std::vector<Level> gaps;     // By column: the time in which no layer ran.

    Level at(std::size_t row, std::size_t column) const { return levels[row * columnCount + column]; }
    // The inferences of the columns [first, end).
    InferenceRange inferencesIn(std::size_t first, std::size_t end) const;
    std::optional<std::size_t> columnOf(InferenceId id) const;
};

// One pass over the range. If it is stopped, the result is partial and should be thrown away.
HeatMap computeHeatMap(const Trace &trace, const UsualTimes &usual, InferenceRange range,
                       const std::stop_token &stop = {});

struct HeatCell {
    InferenceId inference{};
    LayerId layer{};
    Nanoseconds time = 0;
    Nanoseconds median = 0;
};

// The same for the row of gaps: the inference of the range that has the most, and that time.
std::pair<InferenceId, Nanoseconds> longestGaps(const Trace &trace, NetworkId network, InferenceRange range);

// What gives a block of the map its level. `layers` is ascending. Empty if none of them ran.
std::optional<HeatCell> hottestCell(const Trace &trace, const UsualTimes &usual, InferenceRange range,
                                    std::span<const LayerId> layers);

} // namespace layerline
