#pragma once

// Writers of what people share. Text from the trace stays text in all of them.

#include "model/compare/comparison.h"

#include <ostream>

namespace layerline {

struct Report {
    TracePtr trace;
    std::string title;
    std::vector<NetworkStatistics> networks;
    std::shared_ptr<const Comparison> comparison; // If set, the HTML has a section for it.

    // Of every network and every inference.
    static Report of(TracePtr trace, std::string title, const std::stop_token &stop = {});
};

// One row a layer, with times in nanoseconds.
void writeLayerCsv(std::ostream &out, const Report &report);
void writeComparisonCsv(std::ostream &out, const Comparison &comparison);
// The networks' graphs side by side, each layer filled by its share of the time.
void writeGraphSvg(std::ostream &out, const Report &report);
// One page that loads nothing and runs nothing: findings, charts, graph and table.
void writeHtmlReport(std::ostream &out, const Report &report);

} // namespace layerline
