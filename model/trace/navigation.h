#pragma once

// Finding one's way from span to span, and from a word to the things that it names.

#include "model/trace/trace.h"

#include <stop_token>
#include <variant>

namespace layerline {

enum class Step : std::int8_t { Back = -1, Forward = 1 };

struct LanePosition {
    std::size_t lane = 0;
    std::size_t row = 0;
};

// Empty for a span too deep to be drawn.
std::optional<LanePosition> findInLanes(const Trace &trace, SpanId span);
// The span before or after it in its lane.
std::optional<SpanId> stepAlongLane(const Trace &trace, SpanId span, Step step);
// The first span that it overlaps in the lane above or below.
std::optional<SpanId> stepAcrossLanes(const Trace &trace, SpanId span, Step step);

// The span of `other` with the same times, name and track title, for two traces whose ids have nothing in common.
std::optional<SpanId> findCounterpart(const Trace &trace, SpanId span, const Trace &other);

// The whole trace, unless a few stray spans make it several times as long as the rest need.
TimeRange busyRange(const Trace &trace);

// A span stands for all of its name that belong to no layer.
using SearchMatch = std::variant<std::pair<NetworkId, LayerId>, TrackId, CounterId, SpanId>;

// Whether `text` holds `query`, whatever the case of their ASCII letters.
bool containsText(std::string_view text, std::string_view query);
// By its name, backend or operator.
bool matchesLayer(const Layer &layer, std::string_view query);
std::vector<SearchMatch> search(const Trace &trace, std::string_view query, const std::stop_token &stop = {});

} // namespace layerline
