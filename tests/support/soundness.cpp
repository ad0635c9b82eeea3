#include "support/soundness.h"

#include <stdexcept>

namespace layerline::test {
namespace {

void require(bool holds, const char *what)
{
    if (!holds)
        throw std::logic_error(what);
}

void checkSpans(const Trace &trace)
{
    for (const Site &site : trace.sites.values()) {
        require(!site.network || raw(*site.network) < trace.networks.size(), "a site's network");
        require(!site.layer || (site.network && raw(*site.layer) < trace[*site.network].graph->layers.size()),
                "a site's layer");
    }
    SpanTable::ExtrasCursor cursor(trace.spans);
    for (const SpanId id : trace.spans.ids()) {
        const Span span = trace.spans[id];
        require(trace.sites.hasRow(raw(span.site)) && raw(span.track) < trace.tracks.size(), "a span's site or track");
        require(span.time.begin <= span.time.end && trace.extent.contains(span.time), "a span's time");
        const std::optional<SpanGuids> &guids = cursor.read(id).guids;
        require(!guids || !guids->endTrack || raw(*guids->endTrack) < trace.tracks.size(), "a span's last track");
        if (const auto network = trace[span.site].network)
            require(trace[*network].firstSpanRow <= raw(id) && raw(id) < trace[*network].endSpanRow,
                    "a network's rows");
    }
}

void checkLanes(const Trace &trace)
{
    std::vector<bool> isPlaced(trace.spans.size());
    bool mayLeaveOut = false;
    for (const TrackId track : idsBetween<TrackId>(0, trace.tracks.size())) {
        require(raw(trace[track].info.process) < trace.processes.size(), "a track's process");
        mayLeaveOut = mayLeaveOut || trace[track].lanes.size() == maxLanesPerTrack;
        for (const Lane &lane : trace[track].lanes) {
            Nanoseconds reached = -maxTime;
            for (const SpanId span : lane.spans.values()) {
                require(trace.spans.contains(span) && trace.spans.track(span) == track, "a lane's span");
                require(reached <= trace.spans.time(span).begin, "a lane's order");
                require(!isPlaced[raw(span) - trace.spans.firstRow()], "a span in two lanes");
                isPlaced[raw(span) - trace.spans.firstRow()] = true;
                reached = trace.spans.time(span).end;
            }
            std::size_t covered = 0;
            for (const LaneBlock &block : lane.blocks(trace.spans, trace.extent, trace.extent.duration() / 4))
                covered += block.count;
            require(covered == lane.spans.size(), "a lane's pyramid");
        }
    }
    require(mayLeaveOut || std::find(isPlaced.begin(), isPlaced.end(), false) == isPlaced.end(), "a span in no lane");
}

void checkNetworks(const Trace &trace)
{
    for (const Network &network : trace.networks) {
        require(raw(network.info.process) < trace.processes.size(), "a network's process");
        for (const Layer &layer : network.graph->layers) {
            for (const LayerId input : layer.inputs)
                require(raw(input) < network.graph->layers.size(), "a layer's input");
        }
        std::size_t nextRow = trace.spans.firstRow();
        for (const Inference &inference : network.inferences.values()) {
            require(inference.latency >= 0 && nextRow <= raw(inference.span), "an inference's order");
            nextRow = std::size_t{raw(inference.span)} + 1 + inference.memberCount;
            require(nextRow <= trace.spans.endRow(), "an inference's members");
        }
    }
}

} // namespace

std::string findUnsoundness(const Trace &trace)
try {
    checkSpans(trace);
    checkLanes(trace);
    checkNetworks(trace);
    for (const Counter &counter : trace.counters)
        require(std::ranges::is_sorted(counter.samples.values(), {}, &Sample::time), "a counter's order");
    for (const EventFact &event : trace.facts.events.values())
        require(raw(event.track) < trace.tracks.size(), "an event's track");
    return {};
} catch (const std::logic_error &wrong) {
    return wrong.what();
}

} // namespace layerline::test
