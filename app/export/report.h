#pragma once

#include "model/analysis/summary.h"
#include "model/compare/comparison.h"

#include <ostream>

// Writers of what people share. Text from the trace stays text in all of them.
namespace layerline {

struct Report {
    Document document;
    std::vector<SummaryPtr> networks = summarise(document);
    std::shared_ptr<const Comparison> comparison; // If set, the HTML has a section for it.
    std::vector<Mark> marks;
};

// One row a layer, with times in nanoseconds.
void writeLayerCsv(std::ostream &out, const Report &report);
void writeComparisonCsv(std::ostream &out, const std::shared_ptr<const Comparison> &comparison);
// The networks' graphs side by side, each layer filled by its share of the time.
void writeGraphSvg(std::ostream &out, const Report &report);
// One page that loads nothing and runs nothing: findings, charts, graph and table.
void writeHtmlReport(std::ostream &out, const Report &report);

} // namespace layerline
