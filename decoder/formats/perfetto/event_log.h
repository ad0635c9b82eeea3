#pragma once

#include "decoder/formats/perfetto/clocks.h"
#include "decoder/formats/perfetto/tracks.h"
#include "decoder/system/packed.h"
#include "decoder/system/slices.h"

#include <deque>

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
    std::string_view attributes; // Packed.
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
    void add(const Event &event);
    // Leaves the events as they are. Returns whether any made a span or a sample.
    bool replay(const Target &target);

private:
    struct Replay;
    struct Run;
    // A place in the log. Times and offsets are stored as steps from the event before.
    struct Cursor {
        std::size_t nextChunk = 0;
        std::string_view rest;
        std::uint64_t time = 0;
        ByteOffset offset = 0;
    };

    void read(Cursor &cursor, Event &event) const;
    std::vector<Run> findRuns(const Target &target) const;
    void playInTraceTime(Replay &replay);
    void play(const Event &event, Nanoseconds time, Replay &replay);

    TraceBuilder &m_builder;
    StringId m_lastText{};
    std::vector<systrace::Packer> m_chunks; // The events, packed.
    std::size_t m_count = 0;
    Cursor m_end;
    std::deque<std::string> m_joinedAttributes; // Of the slices of the last replay whose ends had some too.
};

} // namespace layerline::perfetto
