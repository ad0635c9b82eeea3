#include "model/analysis/summary.h"

#include "model/statistics/robust.h"
#include "model/statistics/whole_run.h"
#include "model/storage/halves.h"

namespace layerline {

Summary Summary::of(Costs costs, const std::stop_token &stop)
{
    Summary summary{std::move(costs)};
    if (stop.stop_requested())
        return summary;
    summary.warmUp = findWarmUp(summary.network());
    static_cast<LatencyPattern &>(summary) = LatencyPattern::of(summary.network(), summary.statistics.range);
    const UsualTimes &usual = summary.usual;
    if (summary.canBlameLayers())
        summary.criticalPath = findCriticalPath(summary.graph(), usual.costs);
    if (summary.criticalPath && usual.inferenceCount > 0 && usual.layerCost > 0) {
        const Nanoseconds gain = std::max<Nanoseconds>(0, usual.layerCost - usual.overlap - summary.criticalPath->time);
        summary.criticalPathGain = ratioOf(gain, std::max(usual.latency, usual.layerCost));
    }
    summary.findings = findInLayers(summary);
    std::ranges::move(findInLatencies(summary), std::back_inserter(summary.findings));
    for (Finding &found : summary.findings)
        found.network = summary.statistics.network;
    const std::optional<double> layerTime = summary.network().info.layerTime;
    const double timeOfCycle = layerTime && usual.layerCost > 0 ? *layerTime / static_cast<double>(usual.layerCost) : 1;
    std::ranges::stable_sort(summary.findings, std::greater(), [&](const Finding &found) {
        return found.unit == CostUnit::Time ? found.atStake : scaledTime(found.atStake, timeOfCycle);
    });
    return summary;
}

std::vector<SummaryPtr> summarise(const Document &document, const std::stop_token &stop)
{
    const TracePtr &trace = document.trace();
    std::vector<NetworkStatistics> statistics; // Each takes both cores by itself.
    for (const NetworkId network : trace->networkIds())
        statistics.push_back(computeStatistics(*trace, network, document.rangeOf(network), stop));
    std::vector<SummaryPtr> summaries(statistics.size());
    inHalves(summaries.size(), trace->spans.size() >= fewestSpansForTwoThreads,
             [&](std::size_t first, std::size_t end) {
                 for (std::size_t at = first; at < end; ++at) {
                     Summary summary = Summary::of(Costs::of(trace, std::move(statistics[at]), stop), stop);
                     const Coverage &coverage = document.coverage;
                     if (coverage.skip == 0 && !coverage.ranges.contains(toId<NetworkId>(at)))
                         summary.wholeRun = costsOfWholeRun(summary, coverage.leavesOutWarmUp, stop);
                     summaries[at] = std::make_shared<Summary>(std::move(summary));
                 }
             });
    return summaries;
}

} // namespace layerline
