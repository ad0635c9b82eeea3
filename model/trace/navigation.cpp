#include "model/trace/navigation.h"

#include "model/base/percentile.h"

#include <cctype>

namespace layerline {

std::optional<LanePosition> findInLanes(const Trace &trace, SpanId span)
{
    const TimeRange time = trace.spans.time(span);
    const std::vector<Lane> &lanes = trace[trace.spans.track(span)].lanes;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const auto [first, end] = lanes[lane].rowsTouching(trace.spans, {time.begin, time.begin});
        for (std::size_t row = first; row < end; ++row) {
            if (lanes[lane].spans[row] == span)
                return LanePosition{lane, row};
        }
    }
    return std::nullopt;
}

std::optional<SpanId> stepAlongLane(const Trace &trace, SpanId span, Way step)
{
    const std::optional<LanePosition> position = findInLanes(trace, span);
    if (!position)
        return std::nullopt;
    const ColumnView<SpanId> &spans = trace[trace.spans.track(span)].lanes[position->lane].spans;
    const std::size_t row = step == Way::Back ? position->row - 1 : position->row + 1;
    return spans.hasRow(row) ? std::optional(spans[row]) : std::nullopt;
}

std::optional<SpanId> stepAcrossLanes(const Trace &trace, SpanId span, Way step)
{
    const std::optional<LanePosition> position = findInLanes(trace, span);
    const std::vector<Lane> &lanes = trace[trace.spans.track(span)].lanes;
    const std::size_t lane = !position ? lanes.size() : step == Way::Back ? position->lane - 1 : position->lane + 1;
    if (lane >= lanes.size())
        return std::nullopt;
    const TimeRange time = trace.spans.time(span);
    const auto [first, end] = lanes[lane].rowsTouching(trace.spans, {std::min(time.begin + 1, time.end), time.end});
    return first < end ? std::optional(lanes[lane].spans[first]) : std::nullopt;
}

std::optional<SpanId> spanAt(const Trace &trace, TrackId track, Nanoseconds time)
{
    std::optional<SpanId> found;
    for (const Lane &lane : trace[track].lanes) {
        const auto [first, end] = lane.rowsTouching(trace.spans, {time, time});
        if (first < end && (!found || trace.spans.time(lane.spans[end - 1]).begin >= trace.spans.time(*found).begin))
            found = lane.spans[end - 1];
    }
    return found;
}

std::optional<SpanId> spanFrom(const Trace &trace, TrackId track, Nanoseconds time)
{
    std::optional<SpanId> found;
    for (const Lane &lane : trace[track].lanes) {
        const std::size_t row = lane.spans.partitionPoint([&](SpanId id) { return trace.spans.time(id).begin < time; });
        if (lane.spans.hasRow(row) &&
            (!found || trace.spans.time(lane.spans[row]).begin < trace.spans.time(*found).begin))
            found = lane.spans[row];
    }
    return found;
}

std::optional<SpanId> findCounterpart(const Trace &trace, SpanId span, const Trace &other)
{
    const TimeRange time = trace.spans.time(span);
    const std::string title = trace.title(trace.spans.track(span));
    for (const TrackId track : idsBetween<TrackId>(0, other.tracks.size())) {
        for (const Lane &lane : other[track].lanes) {
            const auto [first, end] = lane.rowsTouching(other.spans, {time.begin, time.begin});
            for (std::size_t row = first; row < end; ++row) {
                const SpanId found = lane.spans[row];
                if (other.spans.time(found) == time && other.nameOf(found) == trace.nameOf(span) &&
                    other.title(track) == title)
                    return found;
            }
        }
    }
    return std::nullopt;
}

TimeRange busyRange(const Trace &trace)
{
    constexpr std::size_t samples = 1000;
    if (trace.spans.size() < samples)
        return trace.extent;
    std::vector<Nanoseconds> begins;
    std::vector<Nanoseconds> ends;
    for (std::size_t sample = 0; sample < samples; ++sample) {
        const auto span = toId<SpanId>(trace.spans.firstRow() + sample * trace.spans.size() / samples);
        begins.push_back(trace.spans.time(span).begin);
        ends.push_back(trace.spans.time(span).end);
    }
    const TimeRange busy{percentileOf(begins, 1), percentileOf(ends, 99)};
    return busy.duration() > 0 && busy.duration() < trace.extent.duration() / 4 ? busy : trace.extent;
}

bool containsText(std::string_view text, std::string_view query)
{
    const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
    return query.empty() || !std::ranges::search(text, query, {}, lower, lower).empty();
}

bool matchesLayer(const Layer &layer, std::string_view query)
{
    return containsText(layer.name, query) || (layer.backend && containsText(*layer.backend, query)) ||
           containsText(layer.type(), query) || (layer.operation && containsText(layer.operation->modelName, query));
}

} // namespace layerline
