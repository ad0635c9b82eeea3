#pragma once

#include "model/storage/column.h"
#include "model/types.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace layerline {

enum class SpanState : std::uint8_t {
    Complete,
    Unfinished, // Its end was never seen; `time.end` is the last moment it is known to have been running.
    Instant,
    Unplaced, // Its duration was measured but not its start, which is only a place to draw it.
};

constexpr bool hasDuration(SpanState state)
{
    return state == SpanState::Complete || state == SpanState::Unplaced;
}

struct Span {
    TimeRange time;
    SiteId site{};
    TrackId track{};
    SpanState state = SpanState::Complete;

    bool operator==(const Span &) const = default;
};

// The identity of a span that was an entity in its stream.
struct SpanGuids {
    Guid entity{};
    // Set when the span stands in for the entity and its events. Otherwise those are among the trace's facts.
    std::optional<Guid> startEvent;
    std::optional<Guid> endEvent;
    std::optional<Guid> workload;    // One made for this execution alone; a lasting one is named by the site.
    std::optional<TrackId> endTrack; // Only when it ended on another thread.

    bool operator==(const SpanGuids &) const = default;
};

struct Attribute {
    std::string key;
    std::string value;

    bool operator==(const Attribute &) const = default;
};

struct SpanAttribute {
    StringId key{};
    std::string_view value;
};

// Every span of a trace, in the order they were added. GUIDs and attributes are packed into one variable-length
// record a span, about five bytes for an Arm NN execution, and found by decoding from the nearest checkpoint.
class SpanTable
{
public:
    std::size_t size() const { return m_begin.size(); }
    std::size_t firstRow() const { return m_begin.firstRow(); }
    std::size_t endRow() const { return m_begin.endRow(); }
    bool contains(SpanId id) const { return m_begin.hasRow(raw(id)); }
    auto ids() const { return idsBetween<SpanId>(firstRow(), endRow()); }

    TimeRange time(SpanId id) const { return {m_begin[raw(id)], m_end[raw(id)]}; }
    SiteId site(SpanId id) const { return m_site[raw(id)]; }
    TrackId track(SpanId id) const { return m_track[raw(id)]; }
    SpanState state(SpanId id) const { return m_state[raw(id)]; }
    Span operator[](SpanId id) const { return {time(id), site(id), track(id), state(id)}; }

    struct Extras {
        std::optional<SpanGuids> guids;
        std::vector<std::pair<StringId, std::string>> attributes;
    };

    // Reads the extras of many spans. Ascending ids cost one record each; any other order, half a checkpoint interval.
    class ExtrasCursor
    {
    public:
        explicit ExtrasCursor(const SpanTable &table) : m_table(table) {}
        const Extras &read(SpanId id);

    private:
        std::uint64_t readNumber();
        void readRecord(bool wanted);

        const SpanTable &m_table;
        std::optional<std::size_t> m_nextRow;
        std::size_t m_position = 0;
        std::uint64_t m_lastEntity = 0;
        Extras m_extras;
    };

    Extras extras(SpanId id) const { return ExtrasCursor(*this).read(id); }

private:
    friend class SpanWriter;
    ColumnView<Nanoseconds> m_begin;
    ColumnView<Nanoseconds> m_end;
    ColumnView<SiteId> m_site;
    ColumnView<TrackId> m_track;
    ColumnView<SpanState> m_state;
    ColumnView<std::uint8_t> m_records;
    ColumnView<std::uint64_t> m_checkpoints;
};

class SpanWriter
{
public:
    SpanId append(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes);
    void dropBefore(SpanId id);
    std::size_t size() const { return m_begin.size(); }
    std::size_t endRow() const { return m_begin.endRow(); }
    SpanTable table() const;

private:
    void appendNumber(std::uint64_t number);

    Column<Nanoseconds> m_begin;
    Column<Nanoseconds> m_end;
    Column<SiteId> m_site;
    Column<TrackId> m_track;
    Column<SpanState> m_state;
    Column<std::uint8_t> m_records;
    Column<std::uint64_t> m_checkpoints;
    std::uint64_t m_lastEntity = 0;
};

} // namespace layerline
