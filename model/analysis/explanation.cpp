#include "model/analysis/explanation.h"

#include "model/base/text.h"
#include "model/graph/wording.h"
#include "model/statistics/robust.h"

#include "model/analysis/machine_causes.h"
#include <fmt/format.h>

namespace layerline {
namespace {

// A cause is named when it accounts for this much of the excess.
constexpr double decisiveShare = 0.6;

bool isOtherThread(const Trace &trace, TrackId track, TrackId own)
{
    const TrackInfo &info = trace[track].info;
    const TrackInfo &ownInfo = trace[own].info;
    const bool isSameThread = info.thread && info.thread == ownInfo.thread && info.process == ownInfo.process;
    return track != own && trace[track].hasEvents && !isSameThread;
}

std::optional<Bystander> activityOn(const Trace &trace, TrackId track, TimeRange window, const Inference &own)
{
    std::optional<Bystander> found;
    std::pair<bool, Nanoseconds> best;
    for (const Lane &lane : trace[track].lanes) {
        Nanoseconds busy = 0;
        const auto [first, end] = lane.rowsTouching(trace.spans, window);
        for (std::size_t row = first; row < end; ++row) {
            const SpanId span = lane.spans[row];
            const TimeRange time = trace.spans.time(span);
            const Nanoseconds shared = std::min(time.end, window.end) - std::max(time.begin, window.begin);
            const bool isOwn = span >= own.span && raw(span) - raw(own.span) <= own.memberCount;
            if (shared <= 0 || isOwn || trace.spans.state(span) == SpanState::Unplaced)
                continue;
            busy += shared;
            if (!found)
                found = Bystander{.track = track};
            if (const std::pair rank(trace.siteOf(span).role == SiteRole::Execution, shared); rank > best) {
                best = rank;
                found->mainSpan = span;
            }
        }
        if (found)
            found->busy = std::max(found->busy, busy);
    }
    return found;
}

// In a system trace such a thread is waiting, as in a poll, or at least is no different while one inference is slow.
bool isAlwaysInSpans(const Trace &trace, TrackId track, const Network &network)
{
    const auto last = static_cast<std::uint32_t>(network.inferences.size() - 1);
    return std::ranges::all_of(std::array{0U, last / 2, last}, [&](std::uint32_t at) {
        const Inference &inference = network[InferenceId{at}];
        const TimeRange time = trace.spans.time(inference.span);
        const auto activity = activityOn(trace, track, time, inference);
        return activity && ratioOf(activity->busy, time.duration()) > 0.95;
    });
}

Cause causeOf(const Explanation &found, const UsualTimes &usual)
{
    if (found.excess() <= found.median / 20)
        return Cause::NotSlow;
    const auto ofAll = static_cast<double>(std::max(found.excess(), found.excess() - found.remainder));
    const auto isDecisive = [&](Nanoseconds part) { return static_cast<double>(part) >= decisiveShare * ofAll; };
    const Nanoseconds largest = found.layers.empty() ? 0 : found.layers.front().excess();
    const Nanoseconds shared = scaledTime(usual.layerCost, found.sharedRatio - 1);
    // A layer that is most of the inference sets the shared ratio by itself, so the others have to bear it out.
    Nanoseconds othersUsual = 0;
    Nanoseconds othersTime = 0;
    for (const LayerExcess &other : found.layers | std::views::drop(1)) {
        othersUsual = boundedSum(othersUsual, other.usual);
        othersTime = boundedSum(othersTime, other.time);
    }
    const bool isOneAlone = isDecisive(largest) && (othersUsual <= usual.layerCost / 20 ||
                                                    othersTime < scaledTime(othersUsual, (1 + found.sharedRatio) / 2));
    if (!isOneAlone && !isDecisive(found.gapExcess) &&
        isDecisive(shared + std::min(found.gapExcess, scaledTime(usual.gap, found.sharedRatio - 1))))
        return Cause::Everything;
    if (isDecisive(largest))
        return Cause::OneLayer;
    if (isDecisive(found.gapExcess))
        return Cause::Gaps;
    return isDecisive(found.overlapExcess) ? Cause::LessOverlap : Cause::SeveralLayers;
}

std::string describeSeveral(const Graph &graph, const Explanation &found)
{
    std::string parts;
    for (const LayerExcess &part : found.layers | std::views::take(3)) {
        if (part.excess() > found.excess() / 10)
            parts += fmt::format(", {} {}", mention(graph, part.layer), formatChange(part.excess()));
    }
    if (found.gapExcess > found.excess() / 10)
        parts += ", gaps " + formatChange(found.gapExcess);
    if (found.machine && found.machine->preemptedExcess > found.excess() / 10)
        parts += ", waiting for a CPU " + formatChange(found.machine->preemptedExcess);
    if (found.machine && found.machine->slowClock > found.excess() / 10)
        parts += ", a slower clock or core " + formatChange(found.machine->slowClock);
    return parts.empty() ? "The excess is spread thinly over many layers."
                         : fmt::format("Several parts were slow:{}.", parts.substr(1));
}

std::string describeUsual(const Explanation &found)
{
    if (found.excess() < -found.median / 20)
        return "It was faster than the median.";
    if (found.remainder >= -found.median / 5)
        return "It took about the usual time.";
    return fmt::format("It took about the usual time, but most inferences stall somewhere: the medians of the layers "
                       "and gaps add up to only {}.",
                       formatDuration(found.median + found.remainder));
}

bool holdsHandOver(const Trace &trace, SpanId span)
{
    const ColumnView<Nanoseconds> &handOvers = trace[trace.spans.track(span)].handOvers;
    const Nanoseconds begin = trace.spans.time(span).begin;
    const std::size_t row = handOvers.partitionPoint([&](Nanoseconds time) { return time < begin; });
    return handOvers.hasRow(row) && handOvers[row] == begin;
}

Explanation explainAgainst(const Trace &trace, const UsualTimes &usual, InferenceId id)
{
    const Network &network = trace[usual.network];
    InferenceSplitter splitter(trace, usual.network);
    const InferenceTimes &times = splitter.split(id);
    Explanation found{.inference = {usual.network, id},
                      .latency = times.latency,
                      .median = usual.latency,
                      .gap = times.gap,
                      .gapExcess = times.gap - usual.gap,
                      .overlapExcess = usual.overlap - times.overlap,
                      .remainder = usual.layerCost + usual.gap + usual.preempted - usual.overlap - usual.latency,
                      .longestPause = times.longestPause,
                      .suspect = trace.spans.time(network[id].span)};

    for (const LayerId layer : network.graph->ids())
        found.layers.push_back({.layer = layer, .usual = usual.cost(layer)});
    for (const InferenceTimes::Part &part : times.layers) {
        found.layers[raw(part.layer)].time = part.time;
        found.layers[raw(part.layer)].longest = part.longest;
    }
    splitOffMachine(found, trace, splitter, times, usual);
    std::vector<Weighted> ratios;
    for (const LayerExcess &entry : found.layers) {
        if (entry.longest && entry.usual > 0)
            ratios.push_back({ratioOf(entry.time, entry.usual), static_cast<double>(entry.usual)});
    }
    std::erase_if(found.layers, [](const LayerExcess &each) { return !each.longest && each.usual == 0; });
    std::ranges::stable_sort(found.layers, std::greater(), &LayerExcess::excess);
    found.sharedRatio = ratios.empty() ? 1 : sharedValue(ratios);
    found.cause = causeOf(found, usual);
    if (const std::optional<Cause> ofMachine = machineCauseOf(found))
        found.cause = *ofMachine;
    else if (found.cause != Cause::NotSlow && network.info.timing == Timing::Launch)
        found.cause = Cause::NotKnown;
    else if (found.cause == Cause::Gaps ? times.profiling - usual.profiling > found.gapExcess / 2
                                        : found.cause == Cause::OneLayer && found.layers.front().longest &&
                                              holdsHandOver(trace, *found.layers.front().longest))
        found.cause = Cause::Profiler;

    const TrackId own = trace.spans.track(network[id].span);
    if (found.cause == Cause::OneLayer && trace.spans.state(*found.layers.front().longest) == SpanState::Complete)
        found.suspect = trace.spans.time(*found.layers.front().longest);
    else if (found.cause == Cause::Gaps && times.longestPause &&
             times.longestPause->time.duration() > found.gapExcess / 2)
        found.suspect = times.longestPause->time;
    for (const TrackId track : idsBetween<TrackId>(0, trace.tracks.size())) {
        if (!isOtherThread(trace, track, own))
            continue;
        const auto activity = activityOn(trace, track, found.suspect, network[id]);
        if (activity && (network.graph->hasLayers || !isAlwaysInSpans(trace, track, network)))
            found.meanwhile.push_back(*activity);
    }
    std::ranges::stable_sort(found.meanwhile, std::greater(), &Bystander::busy);
    return found;
}

} // namespace

Explanation explainInference(const Summary &summary, InferenceId id)
{
    Explanation amongAll = explainAgainst(*summary.trace, summary.usual, id);
    if (summary.shapeGroups.size() < 2)
        return amongAll;
    const StringId shapes = summary.network()[id].shapes;
    if (std::ranges::count(summary.shapeGroups, shapes, &ShapeGroup::shapes) > 0) {
        // One that is no outlier among its own is slow only by its shapes.
        Explanation amongAlike =
            explainAgainst(*summary.trace, usualTimes(*summary.trace, summary.statistics, {}, shapes), id);
        if (amongAll.cause == Cause::NotSlow || amongAlike.excess() > amongAll.excess() / 2 ||
            std::ranges::binary_search(summary.outliers, id))
            return amongAlike;
    }
    amongAll.cause =
        amongAll.cause == Cause::NotSlow || amongAll.cause == Cause::Preempted ? amongAll.cause : Cause::Shapes;
    return amongAll;
}

std::string describeExcess(const Explanation &found)
{
    const std::string against = found.excess() == 0
                                    ? "which is the median"
                                    : fmt::format("{} {} the median of {}", formatDuration(std::abs(found.excess())),
                                                  found.excess() > 0 ? "over" : "under", formatDuration(found.median));
    return fmt::format("Inference {} took {}, {}", raw(found.inference.inference), formatDuration(found.latency),
                       against);
}

std::string describePause(const Graph &graph, const Pause &pause)
{
    return fmt::format("{}, {}", formatDuration(pause.time.duration()),
                       pause.before ? "before " + mention(graph, *pause.before) : "after the last layer");
}

std::string describeCause(const Trace &trace, const Explanation &found)
{
    const Graph &graph = *trace[found.inference.network].graph;
    switch (found.cause) {
    case Cause::NotSlow:
        return describeUsual(found);
    case Cause::OneLayer: {
        const LayerExcess &stalled = found.layers.front();
        const Nanoseconds blocked =
            found.machine && !found.machine->isSampled ? found.machine->offCpu - found.machine->preempted : 0;
        return fmt::format(
            "One layer stalled: {} took {} instead of {}.{}", mention(graph, stalled.layer),
            formatDuration(stalled.time), formatDuration(stalled.usual),
            blocked > stalled.excess() / 2
                ? fmt::format(" The thread was blocked for {} in this inference.", formatDuration(blocked))
                : "");
    }
    case Cause::Gaps:
        return fmt::format(
            "The time went outside the layers: gaps took {} instead of {}.{}", formatDuration(found.gap),
            formatDuration(found.gap - found.gapExcess),
            found.longestPause ? fmt::format(" The longest was {}.", describePause(graph, *found.longestPause)) : "");
    case Cause::LessOverlap:
        return fmt::format("Layers ran in parallel less than usual, which cost {}.",
                           formatDuration(found.overlapExcess));
    case Cause::Everything:
        return fmt::format("Everything slowed: most layers took about {} their usual time.",
                           formatRatio(found.sharedRatio));
    case Cause::Shapes:
        return fmt::format(
            "It did more work, on inputs of {}.",
            shortened(trace.strings[trace[found.inference.network][found.inference.inference].shapes], 120));
    case Cause::Profiler:
        return "The time went to the profiler, which stopped the inference to record it.";
    case Cause::NotKnown:
        return "The file has only launch times, so it cannot say where the time went.";
    case Cause::Preempted:
        return describePreemption(trace, found);
    case Cause::Frequency:
        return describeSlowClock(trace, found);
    case Cause::SeveralLayers:
        break;
    }
    return describeSeveral(graph, found);
}

std::string describeMeanwhile(const Trace &trace, const Explanation &found)
{
    if (found.meanwhile.empty()) {
        const TrackId own = trace.spans.track(trace[found.inference.network][found.inference.inference].span);
        const auto isOther = [&](TrackId track) { return isOtherThread(trace, track, own); };
        return found.cause != Cause::Preempted &&
                       std::ranges::any_of(idsBetween<TrackId>(0, trace.tracks.size()), isOther)
                   ? "No other thread in the capture was busy meanwhile."
                   : "";
    }
    const Bystander &busiest = found.meanwhile.front();
    return fmt::format("Meanwhile {} was busy for {} of that time, longest in {}{}.", trace.title(busiest.track),
                       formatPercent(ratioOf(busiest.busy, found.suspect.duration())),
                       shortened(trace.nameOf(busiest.mainSpan), 60),
                       found.meanwhile.size() > 1
                           ? fmt::format("; {} also ran", formatCount(found.meanwhile.size() - 1, "other thread"))
                           : "");
}

} // namespace layerline
