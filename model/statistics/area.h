#pragma once

#include "model/trace/trace.h"

#include <stop_token>

namespace layerline {

// A stretch of time on some tracks.
struct Area {
    TimeRange time;
    std::vector<TrackId> tracks; // Sorted. Empty for all.

    bool covers(TrackId track) const { return tracks.empty() || std::ranges::binary_search(tracks, track); }
    bool operator==(const Area &) const = default;
};

// What the spans of one name add up to. Only the part of a span that lies in the area counts.
struct AreaSum {
    std::string_view name; // It lives as long as the trace.
    std::uint64_t count = 0;
    Nanoseconds total = 0;
    Nanoseconds self = 0; // Each moment of a track belongs to the span that began last.
    SpanId longest{};
};

// The most self time first. If it is stopped, the result is partial and should be thrown away.
std::vector<AreaSum> sumByName(const Trace &trace, const Area &area, const std::stop_token &stop = {});

} // namespace layerline
