#include "model/statistics/area.h"

#include <queue>
#include <unordered_map>

namespace layerline {
namespace {

// Merges the lanes, which takes no memory for the spans themselves. Of two that begin together, the outer comes first.
template <typename Visit>
void visitByStart(const SpanTable &spans, const Track &track, TimeRange range, Visit visit)
{
    using Next = std::tuple<Nanoseconds, Nanoseconds, std::size_t, std::size_t>; // With its lane and its row.
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    const auto offer = [&](std::size_t lane, std::size_t row) {
        if (!track.lanes[lane].spans.hasRow(row))
            return;
        if (const TimeRange time = spans.time(track.lanes[lane].spans[row]); time.begin < range.end)
            queue.emplace(time.begin, -time.end, lane, row);
    };
    for (std::size_t lane = 0; lane < track.lanes.size(); ++lane)
        offer(lane, track.lanes[lane].rowsTouching(spans, range).first);
    while (!queue.empty()) {
        const auto [begin, end, lane, row] = queue.top();
        queue.pop();
        if (!visit(track.lanes[lane].spans[row]))
            return;
        offer(lane, row + 1);
    }
}

} // namespace

std::vector<AreaSum> sumByName(const Trace &trace, const Area &area, const std::stop_token &stop)
{
    std::unordered_map<std::string_view, AreaSum> byName;
    std::vector<AreaSum *> bySite(trace.sites.endRow());
    for (const TrackId track : idsBetween<TrackId>(0, trace.tracks.size())) {
        if (!area.covers(track))
            continue;
        std::vector<std::pair<AreaSum *, Nanoseconds>> open; // Each with its end.
        Nanoseconds now = area.time.begin;
        const auto advanceTo = [&](Nanoseconds time) {
            for (; !open.empty(); open.pop_back()) {
                const auto [sum, end] = open.back();
                const Nanoseconds until = std::max(now, std::min(end, time));
                sum->self = boundedSum(sum->self, until - std::exchange(now, until));
                if (end > time)
                    break;
            }
            now = time;
        };
        visitByStart(trace.spans, trace[track], area.time, [&](SpanId id) {
            const Span span = trace.spans[id];
            const TimeRange time{std::max(span.time.begin, area.time.begin), std::min(span.time.end, area.time.end)};
            if (span.state == SpanState::Instant || (time.duration() <= 0 && span.time.duration() > 0))
                return true;
            AreaSum *&sum = bySite[raw(span.site)];
            if (!sum)
                sum = &byName.try_emplace(trace.nameOf(id), AreaSum{.name = trace.nameOf(id), .longest = id})
                           .first->second;
            ++sum->count;
            sum->total = boundedSum(sum->total, time.duration());
            if (span.time.duration() > trace.spans.time(sum->longest).duration())
                sum->longest = id;
            advanceTo(time.begin);
            open.emplace_back(sum, time.end);
            return !stop.stop_requested();
        });
        advanceTo(area.time.end);
    }
    std::vector<AreaSum> sums = toVector(byName | std::views::values);
    std::ranges::sort(sums, {}, [](const AreaSum &sum) { return std::pair(-sum.self, sum.name); });
    return sums;
}

} // namespace layerline
