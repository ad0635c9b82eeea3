#include "model/compare/verdict.h"

#include "model/base/text.h"
#include "model/compare/roll_up.h"
#include "model/graph/wording.h"

#include <fmt/format.h>

namespace layerline {
namespace {

bool isNoticeable(double ratio)
{
    return std::abs(std::log(ratio)) >= std::log(1.05);
}

bool isSettled(const std::optional<Estimate> &estimate)
{
    return estimate && (estimate->isUp() || estimate->isDown());
}

// Without repeats the interval is only assumed, and another sentence says so.
std::string withInterval(const Comparison &result, const Estimate &estimate)
{
    return result.hasRepeats ? formatEstimate(estimate) : formatRatio(estimate.ratio);
}

// That of the latencies on show, unless stalls or the machine have much to do with it.
double headlineRatio(const Comparison &result)
{
    const double ratio = isSettled(result.steady) ? result.steady->ratio : result.explainedRatio;
    const double shown = result.latency ? result.latency->ratio : ratio;
    return (shown > 1) == (ratio > 1) && std::abs(std::log(shown / ratio)) < std::log(1.1) ? shown : ratio;
}

std::string describeLatency(const Comparison &result)
{
    const auto before = result.base.median(&RunTimes::latency);
    const auto after = result.changed.median(&RunTimes::latency);
    if (!before && !after && result.costUnit() != CostUnit::Time) {
        return fmt::format("An inference went from {} to {}: {}.", result.base.format(*result.base.wholeCost()),
                           result.changed.format(*result.changed.wholeCost()), withInterval(result, *result.latency));
    }
    if (!before || !after)
        return fmt::format("An inference takes {} as long.", withInterval(result, *result.latency));
    const int medians =
        (result.base.statistics.latency->median ? 1 : 0) + (result.changed.statistics.latency->median ? 1 : 0);
    std::string text =
        fmt::format("The {} latency went from {} to {}: {}.", std::array{"mean", "typical", "median"}[medians],
                    formatDuration(*before), formatDuration(*after), withInterval(result, *result.latency));
    if (std::abs(std::log(result.steady->ratio / result.latency->ratio)) > std::log(1.1))
        text += fmt::format(" Without stalls it is {}.", withInterval(result, *result.steady));
    return text;
}

std::string describeKinds(const Comparison &result, RollUp by)
{
    constexpr std::size_t mostNamed = 4;
    const std::vector<KindChange> kinds = rollUp(result, by);
    std::string list;
    for (const KindChange &kind : kinds | std::views::take(kinds.size() > 1 ? mostNamed : 0)) {
        if (std::abs(kind.change()) > std::abs(kinds.front().change()) / 20) {
            list += fmt::format("{} {} {} {}", list.empty() ? "" : ",", shortened(kind.name, 40),
                                result.changed.format(std::abs(kind.change())),
                                kind.base == 0      ? "new"
                                : kind.changed == 0 ? "gone"
                                : kind.change() > 0 ? "slower"
                                                    : "faster");
        }
    }
    return list.empty() ? "" : fmt::format("By {}:{}.", by == RollUp::Backend ? "backend" : "operator", list);
}

std::string describeDrift(const Comparison &result)
{
    if (!result.drift)
        return "Too few layers are what they were to show the machine's speed, so times are taken as they are.";
    const std::string ratio = withInterval(result, *result.drift);
    if (!isNoticeable(result.drift->ratio))
        return fmt::format("The change that all layers share is {}.", ratio);
    if (isSettled(result.drift))
        return fmt::format("All layers share a change of {}, which is more than {}.", ratio,
                           result.hasRepeats ? "the runs differ by" : "a machine explains");
    return fmt::format("All layers share a change of {}. {}", ratio,
                       result.hasRepeats
                           ? "The runs differ by as much, so it may be the machine."
                           : "It may be the machine or the build: five interleaved runs a side would settle it.");
}

std::string describeGroup(const Comparison &result, Change change)
{
    std::vector<LayerId> layers;
    const LayerChange *first = nullptr;
    double cost = 0;
    for (const LayerChange &row : result.layers) {
        if (row.change != change)
            continue;
        first = first ? first : &row;
        layers.push_back(change == Change::Removed ? *row.layer.base : *row.layer.changed);
        cost += static_cast<double>(row.cost);
    }
    const std::string total =
        formatChange(scaledTime(1, cost), result.costUnit()) + (result.latency ? " an inference" : "");
    const std::string count = formatCount(layers.size(), "layer");
    if (change == Change::Added || change == Change::Removed) {
        const bool isScaled = change == Change::Removed && isNoticeable(result.driftRatio());
        return fmt::format("{} {} {}: {}{}.", count, layers.size() == 1 ? "was" : "were", nameOf(change), total,
                           isScaled ? ", at the new speed" : "");
    }
    const std::string_view against = isNoticeable(result.driftRatio()) ? " than the rest" : "";
    if (layers.size() > 1) {
        return fmt::format("{} are {}{} ({}): {}.", count, nameOf(change), against, total,
                           mention(result.changed.graph(), layers));
    }
    return fmt::format("{} is {} {}{}: {}.", mention(result.changed.graph(), layers),
                       formatRatio(std::max(first->own->ratio, 1 / first->own->ratio)), nameOf(change), against, total);
}

std::string describeResolution(const Comparison &result)
{
    if (!result.canBlameLayers())
        return fmt::format("A side has only launch times, so no layer is called slower or faster. {}",
                           (result.base.canBlameLayers() ? result.changed : result.base).network().info.onLaunchTiming);
    const LayerChange *heaviest = nullptr;
    for (const LayerChange &row : result.layers) {
        if (row.smallestChange &&
            (!heaviest || result.base.costOf(*row.layer.base) > result.base.costOf(*heaviest->layer.base)))
            heaviest = &row;
    }
    if (!heaviest || !result.steady)
        return {};
    return fmt::format("{} could have shown a slowdown of {} in the heaviest layer, and of {} in everything.{}",
                       result.canJudgeNoise() ? "These runs" : "So few inferences",
                       formatRatio(*heaviest->smallestChange), formatRatio(result.steady->resolution()),
                       result.canJudgeNoise() ? "" : " Record ten or more.");
}

bool sharesLayers(const Comparison &result)
{
    const auto isTimed = [](const LayerChange &row) { return row.baseMedian || row.changedMedian; };
    const auto isRenamed = [&](const LayerChange &row) {
        return row.own && !result.layerOf(row).type().empty() && !result.base.graph()[*row.layer.base].type().empty();
    };
    const auto timed = std::ranges::count_if(result.layers, isTimed);
    return timed == 0 ||
           std::ranges::any_of(result.layers,
                               [](const LayerChange &row) { return row.own && !row.layer.isByPlaceAlone; }) ||
           5 * std::ranges::count_if(result.layers, isRenamed) >= 4 * timed;
}

void applyLimit(Gate &gate, const Comparison &result)
{
    const double limit = 1 + gate.percent / 100;
    const std::size_t before = gate.exceeded.size();
    const auto exceed = [&](std::string_view what, double ratio, std::string_view how = {}) {
        gate.exceeded.push_back(fmt::format("{}: {} is {} slower{}, over the limit of {}%.", result.changed.title(),
                                            what, formatPercent(ratio - 1), how, gate.percent));
    };
    if (!result.hasOneUnit()) {
        gate.unjudged.push_back(
            result.changed.title() +
            ": the sides count their layers in different units. Compare two profiles of one runtime.");
        return;
    }
    if (!sharesLayers(result)) {
        gate.unjudged.push_back(result.changed.title() +
                                ": the sides share no layer. Compare two builds of one network.");
        return;
    }
    if (result.steady && result.steady->isUp() && result.steady->ratio > limit)
        exceed(result.latency ? "the latency" : "everything", result.steady->ratio);
    else if (result.explainedRatio > limit)
        exceed("the latency", result.explainedRatio, " by what changed in the network");
    if (result.isTailWorse() && result.tail->ratio > limit)
        exceed("p95", result.tail->ratio);
    bool isDoubtful = result.steady && result.steady->ratio > limit;
    for (const LayerChange &row : result.layers) {
        if (row.change == Change::Slower && row.own->ratio > limit)
            exceed(result.labelOf(row), row.own->ratio,
                   isNoticeable(result.driftRatio()) ? " than the other layers" : "");
        isDoubtful |= row.smallestChange && row.own->ratio > limit &&
                      static_cast<double>(row.cost) > result.base.runs[0].whole * std::max(limit - 1, 0.05);
    }
    if (isDoubtful && !result.canJudgeNoise() && gate.exceeded.size() == before)
        gate.unjudged.push_back(result.changed.title() +
                                ": it looks slower than the limit, but there are too few inferences to tell that from "
                                "noise. Record ten or more, or five runs a side.");
}

} // namespace

std::string formatInterval(const Estimate &estimate)
{
    const auto number = [](double ratio) {
        return fmt::format("{:.{}f}", ratio, ratio < 0.095 ? 3 : ratio >= 9.995 ? 1 : 2);
    };
    return number(estimate.low) + " to " + number(estimate.high);
}

std::string formatEstimate(const Estimate &estimate)
{
    return fmt::format("{} ({})", formatRatio(estimate.ratio), formatInterval(estimate));
}

std::string describeSides(const Comparison &result)
{
    const auto side = [](const Side &of) { return (of.name.empty() ? "" : of.name + ", ") + of.size(); };
    return fmt::format("Base: {}. New: {}.", side(result.base), side(result.changed));
}

std::string verdictOf(const Comparison &result)
{
    const bool isSlower = result.latencyChange == Change::Slower;
    const bool isFaster = result.latencyChange == Change::Faster;
    const bool isShared =
        isSettled(result.steady) &&
        (isSettled(result.drift) || result.count(Change::Slower) + result.count(Change::Faster) == 0 ||
         (result.isRepeatable() && 2 * result.count(result.latencyChange) > result.layers.size()));
    if ((isSlower || isFaster) && (isShared || result.hasOtherGraph())) {
        return fmt::format("{}: {} takes {} as long.", isSlower ? "Slower" : "Faster",
                           result.latency ? "an inference" : "everything", formatRatio(headlineRatio(result)));
    }
    if (result.count(Change::Slower) > 0)
        return (isFaster ? "Mixed: an inference is faster, but " : "Slower: ") + describeGroup(result, Change::Slower);
    if (isSlower)
        return fmt::format("Slower: an inference takes {} as long.", formatRatio(headlineRatio(result)));
    if (result.isTailWorse())
        return fmt::format("Slower in the tail: p95 takes {} as long.", formatRatio(result.tail->ratio));
    if (result.count(Change::Faster) > 0)
        return "Faster: " + describeGroup(result, Change::Faster);
    if (isFaster)
        return fmt::format("Faster: an inference takes {} as long.", formatRatio(headlineRatio(result)));
    if (result.steady && isNoticeable(result.steady->ratio))
        return fmt::format("No clear change: everything takes {} as long, which may be the machine.",
                           formatRatio(result.steady->ratio));
    return result.hasOneUnit() || result.steady ? "No clear change."
                                                : "No clear change: the sides have no figure in common.";
}

std::vector<std::string> describe(const Comparison &result)
{
    std::vector<std::string> sentences;
    if (result.latency)
        sentences.push_back(describeLatency(result));
    if (result.hasOtherGraph())
        sentences.insert(sentences.end(),
                         {describeKinds(result, RollUp::Work), describeKinds(result, RollUp::Backend)});
    if (result.base.graph().isEstimate != result.changed.graph().isEstimate)
        sentences.emplace_back("One side is a compiler's estimate, and the other was measured.");
    if (result.hasOneUnit() && result.costUnit() == CostUnit::Ticks)
        sentences.emplace_back("That holds if both sides count ticks at one rate, which the logs do not say.");
    if (!result.hasOneUnit())
        sentences.emplace_back("The sides count their layers in different units, so layers are not compared.");
    else if (result.canBlameLayers() && !result.isRepeatable())
        sentences.push_back(describeDrift(result));
    for (const Change change : {Change::Slower, Change::Faster, Change::Added, Change::Removed}) {
        if (result.count(change) > 0 && !verdictOf(result).ends_with(describeGroup(result, change)))
            sentences.push_back(describeGroup(result, change));
    }
    if (result.drift && result.canBlameLayers() && result.canJudgeNoise() &&
        result.count(Change::Same) == result.layers.size())
        sentences.emplace_back("No layer changed beyond that.");
    if (result.gapCost != 0)
        sentences.push_back(
            fmt::format("Gaps between layers changed by {} an inference.", formatChange(result.gapCost)));
    if (result.tail) {
        const bool standsOut = result.tail->ratio > 1.5 * result.latency->ratio && !result.isTailWorse();
        sentences.push_back(
            fmt::format("p95 went from {} to {}: {}.{}", formatDuration(*result.base.median(&RunTimes::p95)),
                        formatDuration(*result.changed.median(&RunTimes::p95)),
                        result.tail->pValue ? formatEstimate(*result.tail) : formatRatio(result.tail->ratio),
                        standsOut && !result.hasRepeats ? " Repeats would show whether that lasts." : ""));
    }
    sentences.push_back(describeResolution(result));
    std::erase(sentences, "");
    return sentences;
}

Gate Gate::of(const BuildComparison &comparison, double percent)
{
    Gate gate{percent};
    for (const ComparisonPtr &network : comparison.networks)
        applyLimit(gate, *network);
    for (const Side &side : comparison.removed)
        gate.unjudged.push_back(
            side.title() +
            " of the base is missing from the new build, or ran no inference to its end there. Record it again.");
    return gate;
}

} // namespace layerline
