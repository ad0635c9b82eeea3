#include "views/timeline/rows.h"

#include "model/trace/navigation.h"
#include <fmt/format.h>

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

const Counter &MachineRow::counterIn(const Machine &machine) const
{
    return std::ranges::find(machine.gauges, *this, MachineRow::of)->counter;
}

std::string titleOf(const Trace &trace, const TimelineRow::Subject &subject)
{
    return std::visit(
        [&]<typename Id>(Id id) {
            if constexpr (std::is_same_v<Id, CounterId>)
                return trace[id].info.name;
            else if constexpr (std::is_same_v<Id, MachineRow>)
                return id.kind == MachineRow::Kind::Gauge ? id.counterIn(*trace.machine).info.name
                       : id.kind == MachineRow::Kind::Heading
                           ? "Machine"
                           : fmt::format("{} {}", id.kind == MachineRow::Kind::Cpu ? "CPU" : "State of", id.id);
            else
                return trace.title(id);
        },
        subject);
}

TimelineRows TimelineRows::of(const Trace &trace, int laneHeight, const RowChoices &choices,
                              const std::function<bool(const Track &)> &isHidden)
{
    // The machine comes after the processes.
    const auto machine = toId<ProcessId>(trace.processes.size());
    const auto headingOf = [&](ProcessId process) {
        return process == machine ? TimelineRow::Subject(MachineRow{}) : process;
    };
    std::vector<std::vector<TimelineRow>> byProcess(trace.processes.size() + 1);
    std::vector<TimelineRow> pinned;
    const auto passes = [&](TimelineRow::Subject subject) {
        return choices.filter.empty() || containsText(titleOf(trace, subject), choices.filter);
    };
    const auto add = [&](ProcessId process, TimelineRow::Subject subject, std::size_t lanes) {
        TimelineRow row{.subject = subject,
                        .isCollapsed = choices.collapsed.contains(subject),
                        .isPinned = std::ranges::count(choices.pinned, subject) > 0};
        row.lanes = row.isCollapsed ? 1 : lanes;
        row.height = static_cast<int>(row.lanes) * laneHeight + 2 * padding;
        if (row.isPinned || passes(subject) || passes(headingOf(process)))
            (row.isPinned ? pinned : byProcess[raw(process)]).push_back(row);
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
    std::set<std::pair<ProcessId, Tid>> withState;
    for (const TrackId track : tracks) {
        const TrackInfo &info = trace[track].info;
        if (trace[track].lanes.empty() || isHidden(trace[track]))
            continue;
        add(info.process, track, trace[track].lanes.size());
        const ThreadHistory *thread =
            trace.machine && info.thread ? findIn(trace.machine->threads, *info.thread) : nullptr;
        if (thread && (!thread->changes.empty() || thread->waits.size() > 1) &&
            withState.emplace(info.process, *info.thread).second)
            add(info.process, MachineRow{MachineRow::Kind::Thread, raw(*info.thread)}, 1);
    }
    if (trace.machine) {
        for (std::size_t cpu = 0; cpu < trace.machine->cpus.size(); ++cpu) {
            if (!trace.machine->cpus[cpu].occupants.empty())
                add(machine, MachineRow{MachineRow::Kind::Cpu, cpu}, 1);
        }
        for (const Gauge &gauge : trace.machine->gauges)
            add(machine, MachineRow::of(gauge), 1);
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
    std::ranges::sort(pinned, {},
                      [&](const TimelineRow &row) { return std::ranges::find(choices.pinned, row.subject); });
    std::ranges::for_each(pinned, append);
    result.pinnedHeight = result.height;
    std::vector<ProcessId> order = processesInOrder(trace);
    order.push_back(machine);
    for (const ProcessId process : order) {
        if (byProcess[raw(process)].empty())
            continue;
        append({.subject = headingOf(process),
                .height = laneHeight,
                .isCollapsed = choices.collapsed.contains(headingOf(process))});
        if (!result.rows.back().isCollapsed)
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
