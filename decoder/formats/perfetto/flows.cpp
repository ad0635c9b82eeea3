#include "decoder/formats/perfetto/flows.h"

namespace layerline::perfetto {

void joinFlows(TraceBuilder &builder)
{
    const TracePtr trace = builder.snapshot();
    std::vector<std::tuple<std::string, Nanoseconds, SpanId, bool>> points;
    SpanTable::ExtrasCursor extras(trace->spans);
    for (const SpanId span : trace->spans.ids()) {
        for (const auto &[key, id] : extras.read(span).attributes) {
            if (const bool ends = trace->strings[key] == flowEndKey; ends || trace->strings[key] == flowKey)
                points.emplace_back(id, trace->spans.time(span).begin, span, ends);
        }
    }
    std::ranges::sort(points);
    for (std::size_t at = 1; at < points.size(); ++at) {
        const auto &[id, time, from, ends] = points[at - 1];
        if (const SpanId to = std::get<SpanId>(points[at]);
            !ends && id == std::get<std::string>(points[at]) && from != to)
            builder.addFlow({from, to});
    }
}

} // namespace layerline::perfetto
