#include "model/analysis/machine_causes.h"

#include "model/analysis/summary.h"
#include "model/base/percentile.h"
#include "model/base/text.h"
#include "model/graph/wording.h"
#include "model/statistics/robust.h"

#include <fmt/format.h>

namespace layerline {
namespace {

constexpr double mostOfExcess = 0.6;
constexpr double clearlySlower = 0.95;

// The profiler's own thread and the kernel's take a CPU for less than this all the time.
bool isHit(Nanoseconds lost, Nanoseconds latency)
{
    constexpr Nanoseconds least = 500'000;
    return lost >= std::max(least, latency / 10);
}

std::optional<Tid> mainTaker(const std::map<Tid, Nanoseconds> &takers, Nanoseconds lost)
{
    const auto most = std::ranges::max_element(takers, {}, [](const auto &taker) { return taker.second; });
    return most != takers.end() && most->second > lost / 2 ? std::optional(most->first) : std::nullopt;
}

// Samples say how long, but not when. So it is taken from the parts that were slower than usual, and no further.
Nanoseconds takeFromLargest(Explanation &found, Nanoseconds lost)
{
    std::ranges::stable_sort(found.layers, std::greater(), &LayerExcess::excess);
    Nanoseconds left = lost;
    const auto takeFromGap = [&] {
        const Nanoseconds part = std::clamp<Nanoseconds>(found.gapExcess, 0, left);
        found.gap -= part;
        found.gapExcess -= part;
        left -= part;
    };
    for (LayerExcess &layer : found.layers) {
        if (found.gapExcess > layer.excess())
            takeFromGap();
        const Nanoseconds part = std::clamp<Nanoseconds>(layer.excess(), 0, left);
        layer.time -= part;
        left -= part;
    }
    takeFromGap();
    return lost - left;
}

// The highest reading of that kind during that time, with its gauge.
std::pair<double, const Gauge *> peakOf(const Machine &machine, GaugeKind kind, TimeRange time)
{
    std::pair<double, const Gauge *> peak{};
    for (const Gauge &gauge : machine.gauges) {
        const ColumnView<Sample> &samples = gauge.counter.samples;
        const auto after = [&](Nanoseconds moment) {
            return samples.partitionPoint([&](const Sample &sample) { return sample.time <= moment; });
        };
        if (gauge.kind != kind || after(time.begin) == samples.firstRow())
            continue;
        if (const double value = gauge.counter.valueRange(after(time.begin) - 1, after(time.end)).high;
            value > peak.first)
            peak = {value, &gauge};
    }
    return peak;
}

std::string describeHeat(const Machine &machine, TimeRange time)
{
    const auto [degrees, sensor] = peakOf(machine, GaugeKind::Temperature, time);
    const std::string heat =
        sensor ? fmt::format("{} was at {:.0f} °C", shortened(sensor->counter.info.name, 40), degrees) : "";
    if (peakOf(machine, GaugeKind::Throttling, time).second)
        return fmt::format(" The device was throttled{}{}.", sensor ? ", and " : "", heat);
    return sensor ? fmt::format(" Meanwhile {}.", heat) : "";
}

// "at 900 MHz instead of 1.80 GHz"
std::string describePace(const Scheduling::Pace &pace, const Scheduling::Pace &usual)
{
    const bool hasSlowerClock = pace.hertz && usual.hertz && *pace.hertz < clearlySlower * *usual.hertz;
    std::string clock = hasSlowerClock ? fmt::format("at {} instead of {}", formatQuantity(*pace.hertz, "Hz"),
                                                     formatQuantity(*usual.hertz, "Hz"))
                                       : "";
    if (hasSlowerClock && pace.cpu == usual.cpu)
        return clock;
    if (hasSlowerClock && pace.speed / *pace.hertz >= clearlySlower * usual.speed / *usual.hertz)
        return fmt::format("on CPU {}, {}", raw(pace.cpu), clock);
    if (pace.cpu == usual.cpu)
        return "for a while on a slower clock or core";
    return fmt::format("on CPU {}, a slower core than CPU {}{}{}", raw(pace.cpu), raw(usual.cpu),
                       hasSlowerClock ? ", and " : "", clock);
}

std::optional<Finding> findPreemption(const Summary &summary, InferenceSplitter &splitter)
{
    const Trace &trace = *summary.trace;
    std::vector<Nanoseconds> without;
    std::map<Tid, Nanoseconds> takers;
    std::size_t hits = 0;
    Nanoseconds total = 0;
    std::pair<Nanoseconds, InferenceId> worst;
    for (const std::size_t row : summary.statistics.range.rowsIn(summary.network())) {
        const Inference &inference = summary.network().inferences[row];
        const Span span = trace.spans[inference.span];
        const ThreadHistory *thread = splitter.scheduling().threadOf(span.track, span.time);
        Nanoseconds lost = 0;
        // A call into another process can lose the CPU there.
        if (thread && (summary.graph().callsAcrossThreads ||
                       isHit(Scheduling::waitedIn(*thread, span.time), inference.latency))) {
            const InferenceTimes &times = splitter.split(toId<InferenceId>(row));
            lost =
                std::min(times.preempted,
                         times.isPreemptionSampled ? times.latency - *summary.statistics.latency->min : times.latency);
        }
        lost = isHit(lost, inference.latency) ? lost : 0;
        without.push_back(inference.latency - lost);
        if (lost == 0)
            continue;
        ++hits;
        total = boundedSum(total, lost);
        worst = std::max(worst, {lost, toId<InferenceId>(row)});
        splitter.scheduling().addTakers(*thread, span.time, takers);
    }
    const Distribution &latency = *summary.statistics.latency;
    const Nanoseconds tail = percentileOf(without, 99);
    const bool movesTail = hits > 1 && tail <= scaledTime(*latency.p99, 0.8);
    if (hits == 0 || (total < latency.total / 50 && !movesTail))
        return std::nullopt;
    const std::optional<Tid> taker = mainTaker(takers, total);
    const std::string effect =
        tail <= scaledTime(*latency.p99, 0.98)
            ? fmt::format("Without that, p99 is {}, not {}.", formatDuration(tail), formatDuration(*latency.p99))
            : fmt::format("That is {} of all latency. The slowest inferences have another cause.",
                          formatPercent(static_cast<double>(total) / static_cast<double>(latency.total)));
    return Finding{
        .kind = finding::preempted,
        .headline = fmt::format(
            "{} of {} lost the CPU for {}{}", formatCount(hits), formatCount(latency.count, "inference"),
            formatDuration(static_cast<double>(total) / static_cast<double>(hits)), hits > 1 ? " on average" : ""),
        .evidence = fmt::format(
            "{}{}", effect,
            taker ? fmt::format(" Most of it went to {}.", shortened(trace.machine->nameOf(*taker), 60)) : ""),
        .advice = "No layer is at fault. Give the inference's thread a core of its own or a higher priority, or stop "
                  "the other work.",
        .atStake = total,
        .inferences = InferenceRange::only(worst.second)};
}

// A device can be held back for most of a run, so inferences are judged against the fastest pace that lasts a while.
std::optional<Finding> findSlowClock(const Summary &summary, const Scheduling &scheduling)
{
    const Trace &trace = *summary.trace;
    struct Paced {
        Scheduling::Pace pace;
        InferenceId id{};
        Nanoseconds latency = 0; // Without what it was preempted.
    };
    std::vector<Paced> all;
    for (const std::size_t row : summary.statistics.range.rowsIn(summary.network())) {
        const Span span = trace.spans[summary.network().inferences[row].span];
        if (const auto pace = scheduling.paceIn(span.track, span.time))
            all.push_back(
                {*pace, toId<InferenceId>(row),
                 span.time.duration() - Scheduling::waitedIn(*scheduling.threadOf(span.track, span.time), span.time)});
    }
    if (all.size() < 2 || summary.shapeGroups.size() > 1)
        return std::nullopt;
    std::ranges::stable_sort(all, {}, [](const Paced &each) { return each.pace.speed; });
    const Scheduling::Pace best = all[nearestRank(90, all.size())].pace;
    const auto atBest = std::ranges::partition_point(
        all, [&](const Paced &each) { return each.pace.speed < clearlySlower * best.speed; });
    const Nanoseconds usual = medianOf(toVector(std::span(atBest, all.end()) | std::views::transform(&Paced::latency)));
    std::vector<Paced> slow;
    Nanoseconds total = 0;
    for (const Paced &each : std::span(all.begin(), atBest)) {
        const Nanoseconds cost =
            std::min(each.latency - usual, scaledTime(each.latency, 1 - each.pace.speed / best.speed));
        if (cost > usual / 20) {
            slow.push_back(each);
            total = boundedSum(total, cost);
        }
    }
    if (slow.empty() || total < summary.statistics.latency->total / 50)
        return std::nullopt;
    const Paced &typical = slow[slow.size() / 2];
    return Finding{.kind = finding::frequency,
                   .headline = fmt::format("{} of {} ran on a slower clock or core", formatCount(slow.size()),
                                           formatCount(summary.statistics.latency->count, "inference")),
                   .evidence = fmt::format(
                       "In {} the thread ran {}, and took {} instead of {}.{}", mention(typical.id),
                       describePace(typical.pace, best), formatDuration(typical.latency), formatDuration(usual),
                       describeHeat(*trace.machine, trace.spans.time(summary.network()[typical.id].span))),
                   .advice = "Keep the thread on a big core, use the performance governor, and cool the device.",
                   .atStake = total,
                   .inferences = InferenceRange::only(typical.id)};
}

} // namespace

void splitOffMachine(Explanation &found, const Trace &trace, const InferenceSplitter &splitter,
                     const InferenceTimes &times, const UsualTimes &usual)
{
    if (!times.offCpu) {
        found.remainder -= usual.preempted;
        return;
    }
    const Scheduling &scheduling = splitter.scheduling();
    const Span whole = trace.spans[trace[usual.network][found.inference.inference].span];
    MachinePart part{.offCpu = *times.offCpu,
                     .preempted = times.preempted,
                     .isSampled = times.isPreemptionSampled,
                     .pace = scheduling.paceIn(whole.track, whole.time),
                     .usualPace = usual.pace};
    if (part.isSampled)
        part.offCpu = part.preempted = takeFromLargest(found, part.preempted);
    part.preemptedExcess = part.preempted - usual.preempted;
    std::map<Tid, Nanoseconds> takers;
    scheduling.addTakers(*scheduling.threadOf(whole.track, whole.time), whole.time, takers);
    part.taker = mainTaker(takers, part.preempted);

    // A layer that waits for memory or a device gains less from the clock, so it is never given more than its excess.
    for (LayerExcess &layer : found.layers) {
        const auto pace = layer.longest && usual.pace && part.pace
                              ? scheduling.paceIn(trace.spans.track(*layer.longest), trace.spans.time(*layer.longest))
                              : std::nullopt;
        if (!pace || pace->speed >= clearlySlower * usual.pace->speed || layer.excess() <= 0)
            continue;
        const Nanoseconds cost = std::min({layer.excess(), scaledTime(layer.time, 1 - pace->speed / usual.pace->speed),
                                           scaledTime(layer.usual, usual.pace->speed / pace->speed - 1)});
        layer.time -= cost;
        part.slowClock = boundedSum(part.slowClock, cost);
    }
    found.machine = part;
}

std::optional<Cause> machineCauseOf(const Explanation &found)
{
    if (!found.machine)
        return std::nullopt;
    const MachinePart &part = *found.machine;
    // Where most inferences lose the CPU, the median is no measure of one that does not.
    const Nanoseconds usuallyLost = part.preempted - part.preemptedExcess;
    if (isHit(part.preempted, found.latency) &&
        part.preempted >= std::max(part.slowClock, scaledTime(found.excess() + usuallyLost, mostOfExcess)))
        return Cause::Preempted;
    if (found.excess() <= found.median / 20 ||
        part.preemptedExcess + part.slowClock < scaledTime(found.excess(), mostOfExcess))
        return std::nullopt;
    return part.preemptedExcess >= part.slowClock ? Cause::Preempted : Cause::Frequency;
}

std::string describePreemption(const Trace &trace, const Explanation &found)
{
    const MachinePart &part = *found.machine;
    return fmt::format("It lost the CPU for {}{}{}. The layers that were running are not at fault.",
                       part.isSampled ? "about " : "", formatDuration(part.preempted),
                       part.taker ? ", to " + shortened(trace.machine->nameOf(*part.taker), 60) : "");
}

std::string describeSlowClock(const Trace &trace, const Explanation &found)
{
    const MachinePart &part = *found.machine;
    return fmt::format("It ran {}, which cost {}.{}", describePace(*part.pace, *part.usualPace),
                       formatDuration(part.slowClock), describeHeat(*trace.machine, found.suspect));
}

std::vector<Finding> findInMachine(const Summary &summary)
{
    if (!summary.trace->machine || !summary.typical)
        return {};
    InferenceSplitter splitter(*summary.trace, summary.statistics.network);
    if (splitter.scheduling().isContradicted()) {
        return {{.kind = finding::unrelatedClocks,
                 .headline = "The record of scheduling was not used",
                 .evidence = "It has this network's thread off the CPU while that was writing events, so the two are "
                             "on different clocks.",
                 .advice = "Record them on one machine, outside any time namespace."}};
    }
    std::vector<Finding> findings;
    for (const std::optional<Finding> &found :
         {findPreemption(summary, splitter), findSlowClock(summary, splitter.scheduling())}) {
        if (found)
            findings.push_back(*found);
    }
    return findings;
}

} // namespace layerline
