#include "decoder/formats/chrome/flows.h"

#include "model/trace/navigation.h"

#include <fmt/format.h>

namespace layerline::chrome {

void Flows::add(const Event &event, TrackId track)
{
    const std::string key =
        fmt::format("{}\n{}\n{}\n{}", event.category, event.name, event.id, event.isIdLocal ? event.pid : "");
    m_points.push_back({std::hash<std::string>()(key), *event.time, track, event.phase == 's', event.phase == 'f',
                        event.phase == 'f' && !event.bindsToEnclosing});
}

void Flows::finish(TraceBuilder &builder)
{
    if (m_points.empty())
        return;
    const TracePtr trace = builder.snapshot();
    std::ranges::stable_sort(m_points, {},
                             [](const Point &point) { return std::tuple(point.flow, point.time, !point.isFirst); });
    constexpr SpanId none{std::numeric_limits<std::uint32_t>::max()};
    SpanId from = none;
    for (std::size_t at = 0; at < m_points.size(); ++at) {
        const Point &point = m_points[at];
        const auto span = (point.bindsToNext ? spanFrom : spanAt)(*trace, point.track, point.time);
        // One launch can have several ends, as that of a CUDA graph has.
        if (point.isFirst || at == 0 || m_points[at - 1].flow != point.flow)
            from = none;
        if (from != none && span && from != *span)
            builder.addFlow({from, *span});
        if (span && !point.isLast)
            from = *span;
    }
}

} // namespace layerline::chrome
