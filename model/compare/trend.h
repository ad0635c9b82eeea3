#pragma once

#include "model/compare/comparison.h"

namespace layerline {

// One network over many builds, oldest first.
struct Trend {
    struct Point {
        std::string name;
        std::size_t runs = 0; // None if the build lacks the network.
        std::optional<Nanoseconds> median;
        std::optional<Nanoseconds> p95;
        std::optional<Nanoseconds> layerCost; // Of all layers in one inference.
    };
    struct Series {
        std::string name;                              // In the newest build that has it.
        std::vector<std::optional<Nanoseconds>> costs; // By build, in one inference.
    };
    // A change that the next two builds keep, as far as there are any.
    struct Step {
        std::size_t build = 0;            // The first that has it.
        std::optional<std::size_t> layer; // Empty when everything changed alike.
        Change change = Change::Same;
        std::optional<double> ratio; // Of a layer, with the drift taken out. Empty if it was added or removed.
        Nanoseconds cost = 0;
    };

    std::string title;
    CostUnit costUnit = CostUnit::Time; // The newest build's. One with another counts as lacking the network.
    std::vector<Point> builds;
    std::vector<Series> layers;
    std::vector<Step> changes; // By build, and then the costliest first.

    // Of each network that ran in the newest build.
    static std::vector<Trend> of(std::span<const Build> builds);
    // One for each change, or one that says that there is none.
    std::vector<std::string> sentences() const;
};

} // namespace layerline
