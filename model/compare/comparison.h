#pragma once

#include "model/compare/estimate.h"
#include "model/compare/matching.h"
#include "model/compare/side.h"

namespace layerline {

enum class Change : std::uint8_t { Same, Slower, Faster, Added, Removed };

// As in `compare --json`.
std::string_view nameOf(Change change);

// With one run a side, a change of everything by less than this may be the machine's.
constexpr double mostOfMachine = 3;

// Its times include those of its parts.
struct LayerChange {
    LayerMatch layer;
    Change change = Change::Same;
    std::optional<Nanoseconds>
        baseMedian; // Of its executions, or the mean if only that is known. Empty if it never ran.
    std::optional<Nanoseconds> changedMedian;
    std::optional<Estimate> own;          // Of its time in an inference, with the drift taken out.
    std::optional<double> smallestChange; // The least slowdown that would have been flagged, as a ratio.
    Nanoseconds cost = 0;                 // What it adds to an inference beyond the drift; negative for a saving.
    bool isAltered = false;               // It has another backend, operator or precision, or other parts.
    bool hasFewValues = false;

    std::optional<double> ratio() const;
    // For people, who would read "same" as more than that nothing could be shown.
    std::string_view verdict() const
    {
        return change == Change::Same && own && hasFewValues ? "unsure" : nameOf(change);
    }
};

struct Comparison {
    Side base;
    Side changed;
    bool hasRepeats = false; // Enough runs to measure their spread.
    std::optional<Estimate> latency;
    std::optional<Estimate> tail;   // Of p95. It has an interval only with repeats.
    std::optional<Estimate> steady; // Of an inference that nothing stalls; with no inferences, the drift.
    std::optional<Estimate> drift;  // Empty if too few layers are what they were.
    // The ratio of an inference that the layers' own changes, the graph's and the gaps' come to.
    double explainedRatio = 1;
    Nanoseconds gapCost = 0;             // Beyond the drift, if that is clear.
    Change latencyChange = Change::Same; // By either of these two, whatever its size.
    // Slower layers, then added, faster, removed and unchanged ones, each with the largest cost first.
    std::vector<LayerChange> layers;

    const Layer &layerOf(const LayerChange &row) const;
    // Its name, with the earlier one if that differs, or its position if it has none.
    std::string labelOf(const LayerChange &row) const;
    std::size_t count(Change change) const;
    double driftRatio() const { return drift ? drift->ratio : 1; }
    bool canBlameLayers() const { return base.canBlameLayers() && changed.canBlameLayers(); }
    // Cycles cannot be held against times. Such sides have no rows.
    bool hasOneUnit() const { return base.graph().costUnit == changed.graph().costUnit; }
    CostUnit costUnit() const { return changed.graph().costUnit; }
    // Then no machine can be blamed for a change.
    bool isRepeatable() const { return base.graph().isRepeatable && changed.graph().isRepeatable; }

    // False if the layers that hold most of the time ran only a few times, in too few runs.
    bool canJudgeNoise() const;
    // Whether a fair part of the layers were added, removed or altered.
    bool hasOtherGraph() const;
    bool isTailWorse() const { return tail && tail->isUp(); }
};
using ComparisonPtr = std::shared_ptr<const Comparison>;

// Both sides have runs.
Comparison compare(Side base, Side changed);

struct BuildComparison {
    std::vector<ComparisonPtr> networks;
    std::vector<Side> added;
    std::vector<Side> removed; // Also those that ran no inference to its end in the new build, but did in the base.

    static BuildComparison of(const Build &base, const Build &changed);
};

} // namespace layerline
