#include "model/compare/side.h"

#include "model/base/percentile.h"
#include "model/base/text.h"
#include "model/compare/estimate.h"
#include "model/compare/matching.h"

#include "model/compare/crowding.h"
#include <fmt/format.h>

namespace layerline {
namespace {

constexpr std::size_t spanBudget = 1 << 21;
constexpr std::size_t fewestValues = 5;
// In standard errors, for 99%.
constexpr double confidence = 2.58;

struct Sampled {
    LayerSamples layers;
    std::optional<Crowding> crowding;
};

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
Sampled sampleByInference(const Costs &side, const std::stop_token &stop)
{
    constexpr std::size_t fewestLayers = 4;
    LayerSamples samples(side.graph().layers.size());
    LayerSamples plain(samples.size());
    LayerSamples even(samples.size()); // Less the speed that most layers show, since stalls seldom strike light ones.
    InferenceSplitter splitter(*side.trace, side.statistics.network);
    std::vector<Weighted> residuals;
    std::vector<double> shifts;
    std::vector<double> speeds;
    for (const InferenceId id : sampleInferences(side.network(), side.statistics.range, spanBudget)) {
        if (stop.stop_requested())
            break;
        const InferenceTimes &times = splitter.split(id);
        residuals.clear();
        shifts.clear();
        Nanoseconds heaviest = 0;
        for (const InferenceTimes::Part &part : times.layers) {
            const Nanoseconds cost = side.usual.cost(part.layer);
            heaviest = std::max(heaviest, cost);
            residuals.push_back(
                {logOf(part.time) - logOf(side.usual.medians[raw(part.layer)]), static_cast<double>(cost)});
            shifts.push_back(residuals.back().value);
        }
        const bool isShared = residuals.size() >= fewestLayers && heaviest < scaledTime(side.usual.layerCost, 0.9);
        speeds.push_back(isShared ? steadyMean(residuals, 0.25) : 0);
        const double evenSpeed = isShared ? medianOf(shifts) : 0;
        for (const InferenceTimes::Part &part : times.layers) {
            const double value = plain[raw(part.layer)].emplace_back(logOf(part.time));
            samples[raw(part.layer)].push_back(value - speeds.back());
            even[raw(part.layer)].push_back(value - evenSpeed);
        }
    }
    const std::optional<Crowding> crowding = speeds.size() < 2 * fewestValues ? std::nullopt : Crowding::of(even);
    const double usualSpeed = speeds.empty() || crowding ? 0 : medianOf(speeds);
    if (crowding)
        samples = std::move(plain);
    for (std::vector<double> &values : samples) {
        // A layer that runs in more of the inferences than it did costs more, even if each run takes the same.
        const double presence = logOf(std::ssize(values)) - logOf(std::ssize(speeds));
        if (crowding)
            Crowding::keepFastest(values);
        for (double &value : values)
            value += usualSpeed + presence;
    }
    return {std::move(samples), crowding};
}

// For captures without inferences.
Sampled sampleByExecution(const Costs &side, const std::stop_token &stop)
{
    constexpr std::uint64_t mostEach = 5000;
    LayerSamples samples(side.graph().layers.size());
    std::vector<std::uint64_t> seen(samples.size());
    forEachExecution(*side.trace, side.statistics.network, side.statistics.range, stop,
                     [&](LayerId layer, SpanId, Nanoseconds duration) {
                         const auto &all = side.statistics[layer].durations;
                         if (all && seen[raw(layer)]++ % (all->count / mostEach + 1) == 0)
                             samples[raw(layer)].push_back(logOf(duration));
                     });
    return {std::move(samples)};
}

RunTimes::OfLayer fromSample(std::vector<double> &values)
{
    std::ranges::sort(values);
    const std::size_t middle = nearestRank(50, values.size());
    const auto steps = static_cast<std::size_t>(std::ceil(confidence * std::sqrt(values.size()) / 2));
    if (values.size() < fewestValues)
        return {.level = values[middle], .hasFewValues = true};
    // Never the extremes, one of which is warm-up.
    return {values[middle], values[middle] - values[middle - std::min(middle - 1, steps)],
            values[std::min(middle + steps, values.size() - 2)] - values[middle]};
}

RunTimes::OfLayer fromAverages(const Figures &figures, Nanoseconds cost, std::uint64_t inferences)
{
    const double error = figures.deviation.value_or(0) / std::max(figures.mean, 1.0) /
                         std::sqrt(std::max<std::uint64_t>(figures.count, 1));
    return {.level = logOf(cost),
            .reachDown = std::log1p(confidence * error),
            .reachUp = std::log1p(confidence * error),
            .hasFewValues = inferences > 0 && inferences < fewestValues};
}

RunTimes timesOfRun(const Costs &costs, const std::stop_token &stop)
{
    const std::optional<Distribution> &latency = costs.statistics.latency;
    const bool hasTimeline = costs.graph().hasTimeline;
    auto [samples, crowding] = latency ? sampleByInference(costs, stop) : sampleByExecution(costs, stop);
    const std::uint64_t reported = costs.network().info.reportedInferences();
    RunTimes run{.inferences = latency ? latency->count : reported,
                 .gap = static_cast<double>(std::max<Nanoseconds>(0, costs.usual.gap - costs.usual.profiling))};
    double sum = 0;
    for (const LayerId id : costs.graph().ids()) {
        const std::optional<Distribution> &durations = costs.statistics[id].durations;
        std::optional<RunTimes::OfLayer> &layer = run.layers.emplace_back();
        // A node that counts no cycle was fused away.
        if (!durations || (durations->total == 0 && costs.graph().costUnit == CostUnit::Cycles))
            continue;
        // With no sample it ran too rarely, or only outside the inferences.
        const bool isSampled = !samples[raw(id)].empty();
        layer = !hasTimeline ? fromAverages(*durations, costs.usual.cost(id), costs.graph().isRepeatable ? 0 : reported)
                : isSampled  ? fromSample(samples[raw(id)])
                             : RunTimes::OfLayer{.level = logOf(durations->typical()), .hasFewValues = true};
        if (crowding)
            layer->reachDown = std::max(layer->reachDown, crowding->reachBelow(layer->level));
        layer->median = durations->typical();
        layer->cost =
            latency && isSampled ? std::exp(layer->level) : std::max(1.0, static_cast<double>(costs.usual.cost(id)));
        sum += layer->cost;
    }
    run.steady = sum;
    if (latency) {
        run.latency = latency->typical();
        run.p95 = latency->count >= fewestValues ? latency->p95 : std::nullopt;
        const bool addsUp = hasTimeline && costs.canBlameLayers() && costs.usual.overlap <= costs.usual.latency / 10;
        run.steady =
            addsUp ? sum + run.gap - static_cast<double>(costs.usual.overlap) : static_cast<double>(*run.latency);
    }
    run.steady = std::max(run.steady, 1.0);
    run.whole = costs.graph().costUnit == CostUnit::Time ? run.steady : std::max(sum, 1.0);
    return run;
}

template <typename Value, typename Figure>
std::optional<Value> medianOver(const std::vector<RunTimes> &runs, Figure figure)
{
    std::vector<Value> values;
    for (const RunTimes &run : runs) {
        if (const std::optional<Value> value = std::invoke(figure, run))
            values.push_back(*value);
    }
    return values.empty() ? std::nullopt : std::optional(medianOf(values));
}

} // namespace

double RunTimes::speedAgainst(std::span<const std::optional<double>> levels) const
{
    std::vector<LayerShift> shifts;
    for (std::size_t at = 0; at < layers.size(); ++at) {
        if (layers[at] && levels[at])
            shifts.push_back({layers[at]->level - *levels[at], layers[at]->cost / whole, isCoarse(layers[at]->median)});
    }
    return sharedShift(std::move(shifts));
}

Side Side::of(const Costs &costs, std::string name, const std::stop_token &stop)
{
    return {costs, std::move(name), {timesOfRun(costs, stop)}};
}

bool Side::add(const Costs &costs, const std::stop_token &stop)
{
    if (!costs.hasTimes() ||
        (!runs.empty() && (!isRerun(graph(), costs.graph()) || graph().costUnit != costs.graph().costUnit)))
        return false;
    if (runs.empty() || (costs.statistics.latency && !statistics.latency)) {
        *this = of(costs, name, stop);
        return true;
    }
    if (statistics.latency && !costs.statistics.latency)
        return false;
    RunTimes &run = runs.emplace_back(timesOfRun(costs, stop));
    const auto own = std::exchange(run.layers, std::vector<std::optional<RunTimes::OfLayer>>(graph().layers.size()));
    for (const LayerMatch &match : matchLayers(graph(), usual.costs, costs.graph(), costs.usual.costs)) {
        if (match.base && match.changed)
            run.layers[raw(*match.base)] = own[raw(*match.changed)];
    }
    return true;
}

std::optional<Nanoseconds> Side::median(std::optional<Nanoseconds> RunTimes::*figure) const
{
    return medianOver<Nanoseconds>(runs, figure);
}

std::optional<Nanoseconds> Side::medianOfLayer(LayerId layer) const
{
    return medianOver<Nanoseconds>(runs, [&](const RunTimes &run) {
        return run.layers[raw(layer)] ? std::optional(run.layers[raw(layer)]->median) : std::nullopt;
    });
}

double Side::costOf(LayerId layer) const
{
    return *medianOver<double>(
        runs, [&](const RunTimes &run) { return run.layers[raw(layer)].value_or(RunTimes::OfLayer()).cost; });
}

std::optional<Nanoseconds> Side::wholeCost() const
{
    return graph().costUnit == CostUnit::Time ? median(&RunTimes::latency)
                                              : scaledTime(1, *medianOver<double>(runs, &RunTimes::whole));
}

std::string Side::size() const
{
    if (runs.size() == 1)
        return coverage();
    const auto [fewest, most] = std::ranges::minmax(runs | std::views::transform(&RunTimes::inferences));
    return formatCount(runs.size(), "run") +
           (most == 0 ? ""
                      : fmt::format(" of {}{}", fewest < most ? formatCount(fewest) + " to " : "",
                                    formatCount(most, "inference")));
}

bool Build::add(const Document &run, const std::stop_token &stop)
{
    if (!first) {
        first = run.trace();
        networks.assign(first->networks.size(), Side{.name = name});
    }
    bool isUsed = false;
    for (const auto &[own, other] : matchNetworks(*first, *run.trace())) {
        if (own && other)
            isUsed |= networks[raw(*own)].add(Costs::of(run.trace(), *other, run.rangeOf(*other), stop), stop);
    }
    return isUsed;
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

} // namespace layerline
