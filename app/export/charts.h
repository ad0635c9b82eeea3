#pragma once

#include "app/export/markup.h"
#include "model/analysis/summary.h"
#include "model/compare/comparison.h"

// The pictures of the report.
namespace layerline::report {

Svg drawGraph(const SummaryPtr &summary, const Folding &folding);
// These two need at least one inference.
Svg drawChanges(const ComparisonPtr &comparison);
Svg drawLatencies(const Summary &summary);
Svg drawHistogram(const Distribution &latency);

} // namespace layerline::report
