#include "model/compare/comparison.h"

#include "model/graph/wording.h"
#include "model/statistics/robust.h"

#include <fmt/core.h>

namespace layerline {
namespace {

constexpr double latencyAlarmRate = 0.05;
// Shared by all layers of a network. It is well under 5%, since the tests take the estimated drift as exact.
constexpr double layerAlarmRate = 0.02;
// Drift is uneven by about a tenth among heavy layers, so a smaller change than this proves nothing.
constexpr double leastRatio = 1.15;
constexpr std::size_t spanBudget = 1 << 21;

// By layer, sorted logarithms of times.
using Samples = std::vector<std::vector<double>>;

// The mean of values that were first pulled to within `reach` of the shared value: nearly as precise as a mean, and
// as little moved by a stall as a median.
double steadyMean(std::span<Weighted> items, double reach)
{
    const double centre = sharedValue(items);
    double sum = 0;
    double weight = 0;
    for (const Weighted &item : items) {
        sum += item.weight * std::clamp(item.value - centre, -reach, reach);
        weight += item.weight;
    }
    return weight > 0 ? centre + sum / weight : centre;
}

// A clock that changes during a run moves all layers of an inference together. Taking each inference's own speed out
// leaves every layer with only its own noise.
Samples sampleByInference(const Costs &side, const std::stop_token &stop)
{
    constexpr std::size_t fewestLayers = 4;
    Samples samples(side.graph().layers.size());
    InferenceSplitter splitter(*side.trace, side.statistics.network);
    std::vector<Weighted> residuals;
    std::vector<double> speeds;
    for (const InferenceId id : sampleInferences(side.network(), side.statistics.range, spanBudget)) {
        if (stop.stop_requested())
            break;
        const InferenceTimes &times = splitter.split(id);
        residuals.clear();
        Nanoseconds heaviest = 0;
        for (const InferenceTimes::Part &part : times.layers) {
            const Nanoseconds cost = side.usual.cost(part.layer);
            heaviest = std::max(heaviest, cost);
            residuals.push_back(
                {logOf(part.time) - logOf(side.usual.medians[raw(part.layer)]), static_cast<double>(cost)});
        }
        const bool isShared = residuals.size() >= fewestLayers && heaviest < scaledTime(side.usual.layerCost, 0.9);
        speeds.push_back(isShared ? steadyMean(residuals, 0.25) : 0);
        for (const InferenceTimes::Part &part : times.layers)
            samples[raw(part.layer)].push_back(logOf(part.time) - speeds.back());
    }
    const double usualSpeed = speeds.empty() ? 0 : medianOf(speeds);
    for (std::vector<double> &values : samples) {
        // A layer that runs in more of the inferences than it did costs more, even if each run takes the same.
        const double presence = logOf(std::ssize(values)) - logOf(std::ssize(speeds));
        for (double &value : values)
            value += usualSpeed + presence;
    }
    return samples;
}

// For captures without inferences.
Samples sampleByExecution(const Costs &side, const std::stop_token &stop)
{
    constexpr std::uint64_t mostEach = 5000;
    Samples samples(side.graph().layers.size());
    std::vector<std::uint64_t> seen(samples.size());
    forEachExecution(*side.trace, side.statistics.network, side.statistics.range, stop,
                     [&](LayerId layer, SpanId, Nanoseconds duration) {
                         const auto &all = side.statistics[layer].durations;
                         if (all && seen[raw(layer)]++ % (all->count / mostEach + 1) == 0)
                             samples[raw(layer)].push_back(logOf(duration));
                     });
    return samples;
}

Samples sampleLayers(const Costs &side, bool byInference, const std::stop_token &stop)
{
    Samples samples = byInference ? sampleByInference(side, stop) : sampleByExecution(side, stop);
    for (const LayerId id : side.graph().ids()) {
        std::vector<double> &values = samples[raw(id)];
        // It ran, but too rarely to be sampled or only in an inference that never completed; or only its mean is known.
        if (values.empty() && side.statistics[id].durations)
            values.push_back(
                logOf(side.graph().hasTimeline ? side.statistics[id].durations->typical() : side.usual.cost(id)));
        std::ranges::sort(values);
    }
    return samples;
}

std::vector<double> sampleLatencies(const Costs &side)
{
    std::vector<double> values;
    for (const Nanoseconds latency : sampleTimes(side, std::nullopt))
        values.push_back(logOf(latency));
    std::ranges::sort(values);
    return values;
}

// For reported figures. With this many values a mean is near enough to normal.
std::optional<double> pValueOfMeans(const Figures &one, const Figures &other)
{
    constexpr std::uint64_t fewest = 10;
    if (!one.deviation || !other.deviation || std::min(one.count, other.count) < fewest)
        return std::nullopt;
    const auto variance = [](const Figures &of) { return std::pow(*of.deviation, 2) / static_cast<double>(of.count); };
    return std::erfc(std::abs(one.mean - other.mean) / std::sqrt(2 * (variance(one) + variance(other)) + 1));
}

void compareLatency(Comparison &result)
{
    const auto &base = result.base.statistics.latency;
    const auto &changed = result.changed.statistics.latency;
    if (!base || !changed)
        return;
    result.latencyRatio = ratioOf(changed->typical(), base->typical());
    const std::vector<double> before = sampleLatencies(result.base);
    const std::vector<double> after = sampleLatencies(result.changed);
    const RankTest test(before, after);
    double shift = changed->mean - base->mean;
    if (before.size() > 1 && after.size() > 1 && test.smallestPValue() <= latencyAlarmRate) {
        result.latencyPValue = test.pValue(0);
        shift = test.shift();
    } else if (before.empty() || after.empty()) {
        result.latencyPValue = pValueOfMeans(*base, *changed);
    }
    if (result.latencyPValue.value_or(1) <= latencyAlarmRate && shift * (*result.latencyRatio - 1) > 0)
        result.latencyChange = *result.latencyRatio > 1 ? Change::Slower : Change::Faster;
}

std::optional<Nanoseconds> medianIn(const Costs &side, std::optional<LayerId> layer)
{
    if (!layer || !side.statistics[*layer].durations)
        return std::nullopt;
    return side.statistics[*layer].durations->typical();
}

// A layer that ran on both sides.
struct Candidate {
    LayerChange *row;
    RankTest test;
    bool hasRepeats;
    double shift;
    double weight;
};

// The shared value, sharpened by the mean of the layers that agree with it.
double driftOf(std::span<const Candidate> candidates)
{
    constexpr double agreement = 0.12;
    std::vector<Weighted> shifts;
    for (const Candidate &candidate : candidates)
        shifts.push_back({candidate.shift, candidate.weight});
    double centre = sharedValue(shifts);
    for (int round = 0; round < 3; ++round) {
        double sum = 0;
        double weight = 0;
        for (const Weighted &shift : shifts) {
            if (std::abs(shift.value - centre) <= agreement) {
                sum += shift.value * shift.weight;
                weight += shift.weight;
            }
        }
        centre = weight > 0 ? sum / weight : centre;
    }
    return centre;
}

void judge(Comparison &result, std::span<const Candidate> candidates, bool byInference)
{
    const double drift = driftOf(candidates);
    result.driftRatio = std::exp(drift);
    double totalWeight = 0;
    for (const Candidate &candidate : candidates)
        totalWeight += candidate.weight;
    const auto count = static_cast<double>(candidates.size());
    // Tiny layers drift by far more than a tenth, but not by this much of an inference.
    const Nanoseconds leastCost =
        scaledTime(result.base.usual.layerCost, *result.driftRatio * std::min(0.005, 0.25 / count));
    const bool hasOneInference =
        byInference && std::min(result.base.usual.inferenceCount, result.changed.usual.inferenceCount) == 1;

    for (const Candidate &candidate : candidates) {
        LayerChange &row = *candidate.row;
        const double own = candidate.shift - drift;
        row.ownRatio = std::exp(own);
        row.cost = scaledTime(result.base.usual.cost(*row.layer.base), *result.driftRatio * (*row.ownRatio - 1));
        // Bonferroni's correction, weighted: the allowances add up to the whole, and heavy layers get more of it.
        const double allowance = layerAlarmRate * (0.75 * candidate.weight / totalWeight + 0.25 / count);
        if (hasOneInference || !result.base.canBlameLayers() || !result.changed.canBlameLayers() ||
            !candidate.hasRepeats || candidate.test.smallestPValue() > allowance)
            continue;
        row.pValue = candidate.test.pValue(drift);
        if (*row.pValue <= allowance && std::abs(own) >= std::log(leastRatio) && std::abs(row.cost) >= leastCost)
            row.change = own > 0 ? Change::Slower : Change::Faster;
    }
}

int rankOf(Change change)
{
    constexpr std::array order{Change::Slower, Change::Added, Change::Faster, Change::Removed, Change::Same};
    return static_cast<int>(std::ranges::find(order, change) - order.begin());
}

std::string describeLatency(const Comparison &result)
{
    const auto &base = *result.base.statistics.latency;
    const auto &changed = *result.changed.statistics.latency;
    return fmt::format(
        "The {} latency went from {} to {} ({}){}.",
        base.median && changed.median   ? "median"
        : base.median || changed.median ? "typical"
                                        : "mean",
        formatDuration(base.typical()), formatDuration(changed.typical()), formatRatio(*result.latencyRatio),
        result.latencyPValue && result.latencyChange == Change::Same ? ", which is within the noise" : "");
}

// Whether most of the time is in layers that did change by about the drift.
bool isDriftShared(const Comparison &result)
{
    double lead = 0;
    for (const LayerChange &row : result.layers) {
        if (row.ownRatio) {
            const auto cost = static_cast<double>(result.base.usual.cost(*row.layer.base));
            lead += std::abs(std::log(*row.ownRatio)) < std::log(leastRatio) ? cost : -cost;
        }
    }
    return lead >= 0;
}

bool isNoticeable(double ratio)
{
    return std::abs(std::log(ratio)) >= std::log(1.05);
}

std::string describeDrift(const Comparison &result)
{
    const double ratio = *result.driftRatio;
    if (!isDriftShared(result))
        return fmt::format("Layers changed unevenly; the middle change, weighted by time, is {}.", formatRatio(ratio));
    if (!isNoticeable(ratio))
        return fmt::format("The change that all layers share is {}.", formatRatio(ratio));
    return fmt::format("All layers share a change of {}: the device's speed, or a real {} of everything.",
                       formatRatio(ratio), ratio > 1 ? "slowdown" : "speed-up");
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
    const std::string total = formatChange(scaledTime(1, cost)) + (result.latencyRatio ? " an inference" : "");
    const std::string count = formatCount(layers.size(), "layer");
    if (change == Change::Added || change == Change::Removed) {
        const bool isScaled = change == Change::Removed && isNoticeable(result.driftRatio.value_or(1));
        return fmt::format("{} {} {}: {}{}.", count, layers.size() == 1 ? "was" : "were", nameOf(change), total,
                           isScaled ? ", at the new speed" : "");
    }
    if (layers.size() > 1) {
        return fmt::format("{} are {} than the rest ({}): {}.", count, nameOf(change), total,
                           mention(result.changed.graph(), layers));
    }
    return fmt::format("{} is {} {} than the rest: {}.", mention(result.changed.graph(), layers),
                       formatRatio(std::max(*first->ownRatio, 1 / *first->ownRatio)), nameOf(change), total);
}

} // namespace

std::string_view nameOf(Change change)
{
    constexpr std::array<std::string_view, 5> names{"same", "slower", "faster", "added", "removed"};
    return names[raw(change)];
}

std::vector<Nanoseconds> sampleTimes(const Costs &side, std::optional<LayerId> layer)
{
    constexpr std::size_t quickBudget = 1 << 17;
    std::vector<Nanoseconds> values;
    const auto collect = [&](SpanId span) {
        if (side.trace->countedLayer(side.statistics.network, side.trace->spans[span]) == layer)
            values.push_back(side.trace->spans.time(span).duration());
    };
    for (const InferenceId id :
         sampleInferences(side.network(), side.statistics.range, layer ? quickBudget : spanBudget)) {
        if (layer)
            std::ranges::for_each(side.network()[id].members(), collect);
        else
            values.push_back(side.network()[id].latency);
    }
    if (layer && !side.statistics.latency) {
        const auto rows = spanRows(side.network(), side.statistics.range);
        for (std::size_t at = 0; at < rows.size(); at += (rows.size() / quickBudget) | 1)
            collect(toId<SpanId>(rows.front() + at));
    }
    return values;
}

std::optional<double> LayerChange::ratio() const
{
    if (!baseMedian || !changedMedian || (*baseMedian == 0 && *changedMedian > 0))
        return std::nullopt;
    return ratioOf(*changedMedian, *baseMedian);
}

const Layer &Comparison::layerOf(const LayerChange &row) const
{
    return row.layer.changed ? changed.graph()[*row.layer.changed] : base.graph()[*row.layer.base];
}

std::string Comparison::labelOf(const LayerChange &row) const
{
    const Layer &layer = layerOf(row);
    if (!layer.isNamed)
        return row.layer.changed ? mention(changed.graph(), *row.layer.changed)
                                 : mention(base.graph(), *row.layer.base);
    const std::string &earlier = row.layer.base ? base.graph()[*row.layer.base].name : layer.name;
    if (earlier == layer.name)
        return layer.name;
    return layer.name.starts_with(earlier) ? fmt::format("{}[{}]", earlier, layer.name.substr(earlier.size()))
                                           : fmt::format("{} (was {})", layer.name, earlier);
}

std::size_t Comparison::count(Change change) const
{
    return std::ranges::count(layers, change, &LayerChange::change);
}

bool Comparison::canJudgeNoise() const
{
    Nanoseconds judged = 0;
    Nanoseconds unjudged = 0;
    for (const LayerChange &row : layers) {
        Nanoseconds &sum = row.pValue ? judged : unjudged;
        if (row.ownRatio)
            sum = boundedSum(sum, base.usual.cost(*row.layer.base));
    }
    return driftRatio ? judged > unjudged : latencyPValue.has_value();
}

bool Comparison::isLatencySlowerBy(double percent) const
{
    return latencyChange == Change::Slower && *latencyRatio > 1 + percent / 100;
}

std::vector<const LayerChange *> Comparison::layersSlowerBy(double percent) const
{
    std::vector<const LayerChange *> slower;
    for (const LayerChange &row : layers) {
        if (row.change == Change::Slower && *row.ownRatio > 1 + percent / 100)
            slower.push_back(&row);
    }
    return slower;
}

Comparison compare(Costs base, Costs changed, const std::stop_token &stop)
{
    Comparison result{std::move(base), std::move(changed)};
    compareLatency(result);
    const UsualTimes &baseUsual = result.base.usual;
    const UsualTimes &changedUsual = result.changed.usual;
    for (const auto &match :
         matchLayers(result.base.graph(), baseUsual.costs, result.changed.graph(), changedUsual.costs)) {
        result.layers.push_back({.layer = match,
                                 .baseMedian = medianIn(result.base, match.base),
                                 .changedMedian = medianIn(result.changed, match.changed)});
    }

    const bool byInference =
        result.latencyRatio || !result.base.graph().hasTimeline || !result.changed.graph().hasTimeline;
    const Samples before = sampleLayers(result.base, byInference, stop);
    const Samples after = sampleLayers(result.changed, byInference, stop);
    std::vector<Candidate> candidates;
    for (LayerChange &row : result.layers) {
        if (stop.stop_requested())
            return result;
        if (!row.baseMedian || !row.changedMedian)
            continue;
        const std::vector<double> &one = before[raw(*row.layer.base)];
        const std::vector<double> &other = after[raw(*row.layer.changed)];
        const RankTest test(one, other);
        const double weight =
            std::exp((logOf(baseUsual.cost(*row.layer.base)) + logOf(changedUsual.cost(*row.layer.changed))) / 2);
        candidates.push_back({&row, test, one.size() > 1 && other.size() > 1, test.shift(), weight});
    }
    if (!candidates.empty())
        judge(result, candidates, byInference);

    // A layer that is still declared but has stopped running, as when it is fused, counts as removed.
    for (LayerChange &row : result.layers) {
        if (!row.layer.base || (!row.baseMedian && row.changedMedian)) {
            row.change = Change::Added;
            row.cost = changedUsual.cost(*row.layer.changed);
        } else if (!row.layer.changed || (row.baseMedian && !row.changedMedian)) {
            row.change = Change::Removed;
            row.cost = -scaledTime(baseUsual.cost(*row.layer.base), result.driftRatio.value_or(1));
        }
    }
    std::ranges::stable_sort(result.layers, {}, [](const LayerChange &row) {
        return std::pair(rankOf(row.change), row.change == Change::Same ? -row.cost : -std::abs(row.cost));
    });
    return result;
}

std::vector<std::string> describe(const Comparison &result)
{
    std::vector<std::string> sentences;
    if (result.latencyRatio)
        sentences.push_back(describeLatency(result));
    sentences.push_back(result.driftRatio ? describeDrift(result) : "No layer ran on both sides.");
    for (const Change change : {Change::Slower, Change::Faster, Change::Added, Change::Removed}) {
        if (result.count(change) > 0)
            sentences.push_back(describeGroup(result, change));
    }
    const std::uint64_t fewest = std::min(result.base.usual.inferenceCount, result.changed.usual.inferenceCount);
    if (!result.base.graph().hasTimeline || !result.changed.graph().hasTimeline) {
        sentences.emplace_back(
            "A side holds only averages, so a layer's noise cannot be judged: none is called slower or faster.");
    } else if (!result.base.canBlameLayers() || !result.changed.canBlameLayers()) {
        sentences.push_back(
            fmt::format("A side has only launch times, so no layer is called slower or faster. {}",
                        (result.base.canBlameLayers() ? result.changed : result.base).network().info.onLaunchTiming));
    } else if (fewest == 1) {
        sentences.emplace_back("With one inference on a side, noise cannot be judged: no layer is called slower or "
                               "faster. Record ten or more.");
    } else if (result.driftRatio && !result.canJudgeNoise()) {
        sentences.push_back(
            fmt::format("With {}, noise cannot be judged for most layers. Record more.",
                        fewest > 0 ? formatCount(fewest, "inference") + " on a side" : "so few executions"));
    } else if (result.driftRatio && result.count(Change::Slower) + result.count(Change::Faster) == 0) {
        sentences.emplace_back("No layer changed beyond that.");
    }
    return sentences;
}

} // namespace layerline
