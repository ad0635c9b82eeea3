#pragma once

#include "model/statistics/costs.h"

namespace layerline {

// What the window, the text of `summary` and the report open with, before the findings. A part that the file cannot
// support is empty.
struct Answer {
    std::string latency;              // "median 12.4 ms"
    std::string spread;               // "p95 13.0 ms, min 12.1 ms, max 15.2 ms"
    std::string operators;            // "71.0% of the time is in 3 Conv layers."
    std::string unaccounted;          // "1.95 ms (27.9%) of the mean latency belongs to no layer."
    std::vector<CostGroup> costliest; // A few layers.
    std::vector<CostGroup> backends;

    static Answer of(const Costs &costs);
    // The spread, and the inferences that it is of.
    std::string spreadOver(const Costs &costs) const;
    // The last four as sentences.
    std::vector<std::string> sentences(const Costs &costs) const;
};

} // namespace layerline
