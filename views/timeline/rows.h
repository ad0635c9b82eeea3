#pragma once

#include "model/trace/trace.h"

#include <functional>
#include <set>
#include <variant>

namespace layerline {

// One labelled band of the timeline: a process's heading, a network's life, a track with its lanes, or a counter.
struct TimelineRow {
    using Subject = std::variant<ProcessId, NetworkId, TrackId, CounterId>;

    Subject subject;
    int top = 0;
    int height = 0;
};

struct TimelineRows {
    static constexpr int padding = 3;

    int laneHeight = 0;
    int height = 0;
    std::vector<TimelineRow> rows;

    // In each process its networks, its threads by id, and its counters. What is empty is left out, and
    // so is a track for which `isHidden` holds.
    static TimelineRows of(const Trace &trace, int laneHeight, const std::set<ProcessId> &collapsed,
                           const std::function<bool(const Track &)> &isHidden);

    // Those that touch the pixels [top, bottom].
    std::span<const TimelineRow> between(int top, int bottom) const;
    const TimelineRow *find(const TimelineRow::Subject &subject) const;
    int topOfLane(const TimelineRow &row, std::size_t lane) const
    {
        return row.top + padding + static_cast<int>(lane) * laneHeight;
    }
};

} // namespace layerline
