#pragma once

#include "model/compare/matching.h"
#include "model/statistics/costs.h"

namespace layerline {

enum class Change : std::uint8_t { Same, Slower, Faster, Added, Removed };

// As in `compare --json`.
std::string_view nameOf(Change change);

// Enough of a layer's durations for a histogram, or with no layer, of the latencies. None for reported figures.
std::vector<Nanoseconds> sampleTimes(const Costs &side, std::optional<LayerId> layer);

struct LayerChange {
    Match<LayerId> layer;
    Change change = Change::Same;
    std::optional<Nanoseconds>
        baseMedian; // Of its executions, or the mean if only that is known. Empty if it never ran.
    std::optional<Nanoseconds> changedMedian;
    std::optional<double> ownRatio; // Of its time in an inference, with the drift taken out.
    std::optional<double> pValue;   // Empty if there are too few values for any result to be significant.
    Nanoseconds cost = 0;           // What it adds to an inference beyond the drift; negative for a saving.

    std::optional<double> ratio() const;
    // For people, who would read "same" as more than that nothing could be shown.
    std::string_view verdict() const { return ownRatio && !pValue ? "not judged" : nameOf(change); }
};

struct Comparison {
    Costs base;
    Costs changed;
    std::optional<double> latencyRatio;
    std::optional<double> latencyPValue;
    Change latencyChange = Change::Same; // Whether the difference is significant, whatever its size.
    std::optional<double> driftRatio;    // Empty if no layer ran on both sides.
    // Slower layers, then added, faster, removed and unchanged ones, each with the largest cost first.
    std::vector<LayerChange> layers;

    const Layer &layerOf(const LayerChange &row) const;
    // Its name, with the earlier one if that differs, or its position if it has none.
    std::string labelOf(const LayerChange &row) const;
    std::size_t count(Change change) const;
    // Whether there are enough inferences to tell a change of the heavy layers from noise.
    bool canJudgeNoise() const;
    bool isLatencySlowerBy(double percent) const;
    std::vector<const LayerChange *> layersSlowerBy(double percent) const;
};

// If it is stopped, the result is partial and should be thrown away.
Comparison compare(Costs base, Costs changed, const std::stop_token &stop = {});

// The result in a few sentences: latency, drift, layers, and what could not be judged.
std::vector<std::string> describe(const Comparison &comparison);

} // namespace layerline
