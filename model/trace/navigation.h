#pragma once

// Finding one's way from span to span.

#include "model/trace/trace.h"

namespace layerline {

enum class Way : std::int8_t { Back = -1, Forward = 1 };

struct LanePosition {
    std::size_t lane = 0;
    std::size_t row = 0;
};

// Empty for a span too deep to be drawn.
std::optional<LanePosition> findInLanes(const Trace &trace, SpanId span);
// The span before or after it in its lane.
std::optional<SpanId> stepAlongLane(const Trace &trace, SpanId span, Way step);
// The first span that it overlaps in the lane above or below.
std::optional<SpanId> stepAcrossLanes(const Trace &trace, SpanId span, Way step);

// The innermost span of the track at that time, with the end of one yielding to the start of the next.
std::optional<SpanId> spanAt(const Trace &trace, TrackId track, Nanoseconds time);
// The outermost of those that are the first to begin at that time or later.
std::optional<SpanId> spanFrom(const Trace &trace, TrackId track, Nanoseconds time);

// The span of `other` with the same times, name and track title, for two traces whose ids have nothing in common.
std::optional<SpanId> findCounterpart(const Trace &trace, SpanId span, const Trace &other);

// The whole trace, unless a few stray spans make it several times as long as the rest need.
TimeRange busyRange(const Trace &trace);

// Whether `text` holds `query`, whatever the case of their ASCII letters.
bool containsText(std::string_view text, std::string_view query);
// By its name, backend or operator.
bool matchesLayer(const Layer &layer, std::string_view query);

} // namespace layerline
