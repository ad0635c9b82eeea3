#pragma once

#include "decoder/atrace/slices.h"
#include "decoder/perfetto/clocks.h"
#include "decoder/perfetto/tracks.h"

#include <memory_resource>

namespace layerline::perfetto {

// A track event, with all that depended on its sequence's state resolved.
struct Event {
    enum class Kind : std::uint8_t { Begin, End, Whole, Instant, Sample };

    Reading time;
    Kind kind = Kind::Instant;
    TrackRef track{};
    StringId name{};
    StringId category{};
    std::optional<std::uint32_t> asynchronousId; // Of an old-style asynchronous event, which has no track of its own.
    Nanoseconds duration = 0;
    double value = 0;
    std::span<const SpanAttribute> attributes;
    ByteOffset offset = 0;
};

// Sequences interleave in any order and can share a track, so events are paired only once all are read and sorted.
class EventLog
{
public:
    EventLog(TraceBuilder &builder, Tracks &tracks) : m_builder(builder), m_tracks(tracks) {}

    // Copies that last as long as the log.
    std::string_view keep(std::string_view text);
    std::span<const SpanAttribute> keep(std::span<const SpanAttribute> first,
                                        std::span<const SpanAttribute> second = {});

    void add(const Event &event) { m_events.push_back(event); }
    // Returns whether any event made a span or a sample.
    bool replay(const Clocks &clocks, atrace::Tasks &tasks, atrace::SliceStore &slices);

private:
    void sortByTraceTime(const Clocks &clocks);

    TraceBuilder &m_builder;
    Tracks &m_tracks;
    std::pmr::monotonic_buffer_resource m_memory;
    std::vector<Event> m_events;
};

} // namespace layerline::perfetto
