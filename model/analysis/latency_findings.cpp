#include "model/analysis/explanation.h"
#include "model/base/text.h"
#include "model/graph/wording.h"
#include "model/statistics/robust.h"

#include "model/analysis/machine_causes.h"
#include <fmt/format.h>

namespace layerline {
namespace {

Finding describeWarmUp(const Network &network, const WarmUp &warmUp)
{
    const Nanoseconds first = network.inferences[0].latency;
    return {.kind = finding::warmUp,
            .headline = warmUp.count == 1 ? "The first inference is warm-up"
                                          : fmt::format("The first {} inferences are warm-up", warmUp.count),
            .evidence = fmt::format("The first takes {}, {} the {} of later ones. Warm-up costs {} in all.",
                                    formatDuration(first), formatRatio(ratioOf(first, warmUp.steady)),
                                    formatDuration(warmUp.steady), formatDuration(warmUp.excess)),
            .advice = "Run the network before its first real use, and leave warm-up out of benchmarks.",
            .atStake = warmUp.excess,
            .inferences = InferenceRange{.end = InferenceId{warmUp.count}}};
}

Finding describeSpeedChange(const Summary &summary, const SpeedChange &change)
{
    const bool slowed = change.after > change.before;
    const Nanoseconds began =
        summary.trace->spans.time(summary.network()[change.first].span).begin - summary.trace->extent.begin;
    return {.kind = finding::speedChange,
            .headline = fmt::format("The network {} {} {}", slowed ? "slowed down" : "sped up",
                                    change.isGradual ? "gradually from about" : "at", mention(change.first)),
            .evidence =
                fmt::format("From {} into the capture, the median latency went from {} to {} ({}) and stayed there.{}",
                            formatDuration(began), formatDuration(change.before), formatDuration(change.after),
                            formatRatio(ratioOf(change.after, change.before)),
                            slowed ? " Throttling or another load can do this." : ""),
            .advice = "Fix the clock, cool the device and stop other work, then record again.",
            .atStake = change.atStake,
            .inferences = InferenceRange{
                change.first, toId<InferenceId>(summary.statistics.range.rowsIn(summary.network()).back() + 1)}};
}

// Outliers matter when they cost much in all, and to a deadline also when the tail is heavy.
std::optional<Finding> describeOutliers(const Summary &summary)
{
    const Distribution &latency = *summary.statistics.latency;
    const std::size_t count = summary.outliers.size();
    const bool isTailHeavy = summary.shapeGroups.size() == 1 && count >= 3 && count * 100 > latency.count &&
                             *latency.p99 / 2 >= *latency.median;
    if (summary.outlierExcess <= latency.total / 20 && !isTailHeavy && summary.worstRatio < 5)
        return std::nullopt;
    const Explanation why = explainInference(summary, summary.worstOutlier);
    const std::string tail =
        isTailHeavy ? fmt::format(" The tail is heavy: p99 is {}, {} the median.", formatDuration(*latency.p99),
                                  formatRatio(ratioOf(*latency.p99, *latency.median)))
                    : "";
    return Finding{
        .kind = finding::outliers,
        .headline = fmt::format("{} of {} {} far slower than the rest", formatCount(count),
                                formatCount(latency.count, "inference"), verbFor(count, "is", "are")),
        .evidence = fmt::format(
            "The excess is {}, {} of all latency.{} The worst is {}, at {}. {}", formatDuration(summary.outlierExcess),
            formatPercent(ratioOf(summary.outlierExcess, latency.total)), tail, mention(summary.worstOutlier),
            formatDuration(why.latency), describeCause(*summary.trace, why)),
        .advice = "Step through them: if the cause keeps changing, look for other load on the device.",
        .atStake = summary.outlierExcess,
        .layers = why.cause == Cause::OneLayer ? std::vector{why.layers.front().layer} : std::vector<LayerId>(),
        .inferences = InferenceRange::only(summary.worstOutlier)};
}

} // namespace

std::vector<Finding> findInLatencies(const Summary &summary)
{
    std::vector<Finding> findings = findInMachine(summary);
    // What the machine explains is not said a second time without its cause.
    Nanoseconds explained = 0;
    for (const Finding &found : findings)
        explained = boundedSum(explained, found.atStake);
    const auto isOpen = [&](Nanoseconds atStake) { return explained < scaledTime(atStake, 0.9) || explained == 0; };
    if (summary.warmUp && raw(summary.statistics.range.first) < summary.warmUp->count)
        findings.push_back(describeWarmUp(summary.network(), *summary.warmUp));
    if (summary.speedChange && isOpen(summary.speedChange->atStake))
        findings.push_back(describeSpeedChange(summary, *summary.speedChange));
    if (const std::optional<Finding> outliers =
            summary.outliers.empty() || !isOpen(summary.outlierExcess) ? std::nullopt : describeOutliers(summary))
        findings.push_back(*outliers);
    return findings;
}

} // namespace layerline
