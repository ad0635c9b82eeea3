#pragma once

// The pictures of the report, as SVG.

#include "model/graph/folding.h"
#include "model/statistics/statistics.h"

namespace layerline::report {

struct Drawing {
    std::string content;
    double width = 0;
    double height = 0;

    std::string element(std::string_view label) const;
};

Drawing drawGraph(const Trace &trace, const NetworkStatistics &statistics, const Folding &folding);
// These two need at least one inference.
Drawing drawLatencies(const Trace &trace, const NetworkStatistics &statistics);
Drawing drawHistogram(const Distribution &latency);

} // namespace layerline::report
