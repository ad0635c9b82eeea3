#include "model/analysis/summary.h"

#include "model/storage/halves.h"

namespace layerline {

Summary Summary::of(Costs costs, const std::stop_token &stop)
{
    Summary summary{std::move(costs)};
    if (stop.stop_requested())
        return summary;
    summary.warmUp = findWarmUp(summary.network());
    summary.speedChange = findSpeedChange(summary.network(), summary.statistics.range);
    summary.outliers = findOutliers(summary.network(), summary.statistics.range, summary.speedChange);
    summary.criticalPath = findCriticalPath(summary.graph(), summary.usual.costs);
    summary.findings = computeFindings(summary);
    return summary;
}

std::vector<SummaryPtr> summarise(const Document &document, const std::stop_token &stop)
{
    const TracePtr &trace = document.trace();
    std::vector<NetworkStatistics> statistics; // Each takes both cores by itself.
    for (const NetworkId network : trace->networkIds())
        statistics.push_back(computeStatistics(*trace, network, document.rangeOf(network), stop));
    std::vector<SummaryPtr> summaries(statistics.size());
    inHalves(
        summaries.size(), trace->spans.size() >= fewestSpansForTwoThreads, [&](std::size_t first, std::size_t end) {
            for (std::size_t at = first; at < end; ++at)
                summaries[at] =
                    std::make_shared<Summary>(Summary::of(Costs::of(trace, std::move(statistics[at]), stop), stop));
        });
    return summaries;
}

} // namespace layerline
