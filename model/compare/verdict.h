#pragma once

#include "model/compare/comparison.h"

// A comparison in words. They hold names from the traces as they are.
namespace layerline {

// "Base: old, 5 runs of 30 inferences. New: ..."
std::string describeSides(const Comparison &comparison);
// One sentence, which starts with "Slower", "Faster", "Mixed" or "No clear change".
std::string verdictOf(const Comparison &comparison);
// What it rests on: latency, kinds of layer, drift, layers, the tail, and what these runs could have shown.
std::vector<std::string> describe(const Comparison &comparison);

// What a limit on slowdowns makes of two builds. It is passed only if both lists are empty.
struct Gate {
    double percent = 0;
    std::vector<std::string> exceeded;
    std::vector<std::string> unjudged;

    static Gate of(const BuildComparison &comparison, double percent);
};

// "1.20× (1.12 to 1.29)"
std::string formatEstimate(const Estimate &estimate);
std::string formatInterval(const Estimate &estimate);

} // namespace layerline
