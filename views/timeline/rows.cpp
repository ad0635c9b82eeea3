#include "views/timeline/rows.h"

namespace layerline {
namespace {

// In a trace of a whole system, those that take part in inferences come first. A few inferences tell which they are.
std::vector<ProcessId> processesInOrder(const Trace &trace)
{
    constexpr std::size_t mostAsked = 4;
    std::vector<bool> takesPart(trace.processes.size());
    for (const Network &network : trace.networks) {
        if (network.graph->hasLayers)
            takesPart[raw(network.info.process)] = true;
        for (const std::size_t row : network.inferences.rows() | std::views::take(mostAsked)) {
            const Inference &inference = network.inferences[row];
            for (const SpanId span :
                 idsBetween<SpanId>(raw(inference.span), raw(inference.span) + inference.memberCount + 1))
                takesPart[raw(trace[trace.spans.track(span)].info.process)] = true;
        }
    }
    std::vector<ProcessId> processes = toVector(idsBetween<ProcessId>(0, trace.processes.size()));
    std::ranges::stable_partition(processes, [&](ProcessId process) -> bool { return takesPart[raw(process)]; });
    return processes;
}

} // namespace

TimelineRows TimelineRows::of(const Trace &trace, int laneHeight, const std::set<ProcessId> &collapsed,
                              const std::function<bool(const Track &)> &isHidden)
{
    std::vector<std::vector<TimelineRow>> byProcess(trace.processes.size());
    const auto add = [&](ProcessId process, TimelineRow::Subject subject, std::size_t lanes) {
        byProcess[raw(process)].push_back({subject, 0, static_cast<int>(lanes) * laneHeight + 2 * padding});
    };
    for (const NetworkId network : trace.networkIds()) {
        if (const auto life = trace.lifetime(network); life && life->end >= trace.extent.begin)
            add(trace[network].info.process, network, 1);
    }
    std::vector<TrackId> tracks = toVector(idsBetween<TrackId>(0, trace.tracks.size()));
    std::ranges::stable_sort(tracks, {}, [&](TrackId id) {
        const TrackInfo &info = trace[id].info;
        return std::tuple(!info.thread, info.thread, !info.purpose.empty());
    });
    for (const TrackId track : tracks) {
        if (!trace[track].lanes.empty() && !isHidden(trace[track]))
            add(trace[track].info.process, track, trace[track].lanes.size());
    }
    for (const CounterId counter : idsBetween<CounterId>(0, trace.counters.size())) {
        if (!trace[counter].samples.empty())
            add(trace[counter].info.process, counter, 1);
    }

    TimelineRows result{.laneHeight = laneHeight};
    const auto append = [&](TimelineRow row) {
        row.top = result.height;
        result.height += row.height;
        result.rows.push_back(row);
    };
    for (const ProcessId process : processesInOrder(trace)) {
        if (byProcess[raw(process)].empty())
            continue;
        append({process, 0, laneHeight});
        if (!collapsed.contains(process))
            std::ranges::for_each(byProcess[raw(process)], append);
    }
    return result;
}

std::span<const TimelineRow> TimelineRows::between(int top, int bottom) const
{
    const auto first =
        std::ranges::partition_point(rows, [&](const TimelineRow &row) { return row.top + row.height <= top; });
    return {first, std::partition_point(first, rows.end(), [&](const TimelineRow &row) { return row.top <= bottom; })};
}

const TimelineRow *TimelineRows::find(const TimelineRow::Subject &subject) const
{
    const auto found = std::ranges::find(rows, subject, &TimelineRow::subject);
    return found == rows.end() ? nullptr : &*found;
}

} // namespace layerline
