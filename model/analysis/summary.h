#pragma once

#include "model/analysis/findings.h"
#include "model/document/document.h"
#include "model/graph/structure.h"
#include "model/statistics/latency.h"

namespace layerline {

// All that is concluded of one network. The window, the commands and the reports show this, so they cannot disagree.
struct Summary : Costs, LatencyPattern {
    std::optional<WarmUp> warmUp; // Also when it is left out.

    // These two are empty unless the graph and the times of its layers are known.
    std::optional<CriticalPath> criticalPath;
    std::optional<double> criticalPathGain; // The part of the latency that running branches in parallel could save.
    std::vector<Finding> findings;          // The most time at stake first.
    // Once a live capture has let go of spans, all else here is of those that it still has.
    CostsPtr wholeRun;

    static Summary of(Costs costs, const std::stop_token &stop = {});
};

using SummaryPtr = std::shared_ptr<const Summary>;

// By network. If it is stopped, the result is partial and should be thrown away.
std::vector<SummaryPtr> summarise(const Document &document, const std::stop_token &stop = {});

} // namespace layerline
