#pragma once

#include "decoder/formats/perfetto/clocks.h"
#include "decoder/formats/perfetto/tracks.h"
#include "decoder/system/slices.h"

#include <deque>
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
    // What it is replayed into.
    struct Target {
        TraceBuilder &builder;
        const Clocks &clocks;
        Tracks &tracks;
        systrace::Tasks &tasks;
        systrace::SliceStore &slices;
    };

    explicit EventLog(TraceBuilder &builder) : m_builder(builder) {}

    StringId intern(std::string_view text);
    // Gives a new builder the events' texts, under the same ids.
    void copyTextsTo(TraceBuilder &builder) const;
    // Copies that last as long as the log.
    std::string_view keep(std::string_view text);
    std::span<const SpanAttribute> keep(std::span<const SpanAttribute> first,
                                        std::span<const SpanAttribute> second = {});

    void add(const Event &event) { m_events.push_back(event); }
    // Leaves the events as they are. Returns whether any made a span or a sample.
    bool replay(const Target &target);

private:
    struct Replay;

    void play(const Event &event, Nanoseconds time, Replay &replay);
    std::vector<std::pair<Nanoseconds, const Event *>> inTraceTime(const Target &target) const;

    TraceBuilder &m_builder;
    StringId m_lastText{};
    std::pmr::monotonic_buffer_resource m_memory;
    std::deque<Event> m_events;
};

} // namespace layerline::perfetto
