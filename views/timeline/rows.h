#pragma once

#include "model/trace/trace.h"

#include <functional>
#include <set>
#include <variant>

namespace layerline {

struct MachineRow {
    enum class Kind : std::uint8_t { Heading, Thread, Cpu, Gauge };

    Kind kind = Kind::Heading;
    std::uint64_t id = 0; // A Tid, a CpuId, or a gauge's kind and subject.

    static MachineRow of(const Gauge &gauge)
    {
        return {Kind::Gauge, std::uint64_t{raw(gauge.kind)} << 32 | gauge.subject};
    }
    const Counter &counterIn(const Machine &machine) const;
    auto operator<=>(const MachineRow &) const = default;
};

// One labelled band of the timeline: a heading, a network's life, a track with its lanes, a counter, or something of
// the machine's.
struct TimelineRow {
    using Subject = std::variant<ProcessId, NetworkId, TrackId, CounterId, MachineRow>;

    Subject subject;
    int top = 0;
    int height = 0;
    std::size_t lanes = 1; // Those that are shown.
    bool isCollapsed = false;
    bool isPinned = false;

    bool isHeading() const { return std::holds_alternative<ProcessId>(subject) || subject == Subject(MachineRow{}); }
};

// How the user has arranged the rows.
struct RowChoices {
    std::set<TimelineRow::Subject> collapsed; // A process shows only its heading, and a track only its outermost spans.
    std::vector<TimelineRow::Subject> pinned;
    std::string filter; // In the title of a row, or of its process.
};

struct TimelineRows {
    static constexpr int padding = 3;

    int laneHeight = 0;
    int height = 0;
    int pinnedHeight = 0;
    std::vector<TimelineRow> rows;

    // Those that are pinned, and then in each process its networks, its threads by id, and its counters. What is empty
    // is left out, and so is a track for which `isHidden` holds.
    static TimelineRows of(const Trace &trace, int laneHeight, const RowChoices &choices,
                           const std::function<bool(const Track &)> &isHidden);

    // Those that touch the pixels [top, bottom].
    std::span<const TimelineRow> between(int top, int bottom) const;
    const TimelineRow *find(const TimelineRow::Subject &subject) const;
    int topOfLane(const TimelineRow &row, std::size_t lane) const
    {
        return row.top + padding + static_cast<int>(lane) * laneHeight;
    }
};

std::string titleOf(const Trace &trace, const TimelineRow::Subject &subject);

} // namespace layerline
