#pragma once

#include "model/base/types.h"
#include "model/storage/column.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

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
// record a span, about four bytes for an Arm NN execution, and found by decoding from the nearest checkpoint.
class SpanTable
{
public:
    static constexpr int trackBits = 24;

    std::size_t size() const { return m_times.size(); }
    std::size_t firstRow() const { return m_times.firstRow(); }
    std::size_t endRow() const { return m_times.endRow(); }
    bool contains(SpanId id) const { return m_times.hasRow(raw(id)); }
    auto ids() const { return idsBetween<SpanId>(firstRow(), endRow()); }

    TimeRange time(SpanId id) const { return m_times[raw(id)]; }
    SiteId site(SpanId id) const { return m_tags[raw(id)].site; }
    TrackId track(SpanId id) const { return toId<TrackId>(m_tags[raw(id)].track); }
    SpanState state(SpanId id) const { return toId<SpanState>(m_tags[raw(id)].state); }
    Span operator[](SpanId id) const { return {time(id), site(id), track(id), state(id)}; }

    void prefetchTime(SpanId id) const { __builtin_prefetch(&m_times[raw(id)]); }

    // What the extras would tell, without decoding them.
    bool hasEventsAmongFacts(SpanId id) const { return (fieldsOf(id) & (HasEntity | HasStartEvent)) == HasEntity; }
    bool hasAttributes(SpanId id) const { return (fieldsOf(id) & HasAttributes) != 0; }
    bool endsOnAnotherTrack(SpanId id) const { return (fieldsOf(id) & HasEndTrack) != 0; }

    // Calls `visit(id, span)` for the rows [first, end), faster than reading them one by one.
    template <typename Visit>
    void forEach(std::size_t first, std::size_t end, Visit visit) const
    {
        while (first < end) {
            const Tag *tag = &m_tags[first];
            for (const TimeRange &time : m_times.stretchAt(first, end)) {
                visit(toId<SpanId>(first++),
                      Span{time, tag->site, toId<TrackId>(tag->track), toId<SpanState>(tag->state)});
                ++tag;
            }
        }
    }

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
        void readRecord(std::uint8_t fields, bool wanted);

        const SpanTable &m_table;
        std::optional<std::size_t> m_nextRow;
        std::size_t m_position = 0;
        std::uint64_t m_lastEntity = 0;
        Extras m_extras;
    };

    Extras extras(SpanId id) const { return ExtrasCursor(*this).read(id); }

private:
    friend class SpanWriter;

    static constexpr std::size_t checkpointInterval = 32;

    // A span's record holds these as varints, in this order. GUIDs are stored as differences modulo 2^64, which are
    // small in a sound stream and still exact in any other.
    enum Field : std::uint8_t {
        HasEntity = 1,
        HasStartEvent = 2,
        HasEndEvent = 4,
        HasWorkload = 8,
        HasEndTrack = 16,
        HasAttributes = 32,
    };
    struct Tag {
        SiteId site;
        std::uint32_t track : trackBits;
        std::uint32_t state : 2;
        std::uint32_t fields : 6;
    };

    std::uint8_t fieldsOf(SpanId id) const { return m_tags[raw(id)].fields; }

    ColumnView<TimeRange> m_times;
    ColumnView<Tag> m_tags;
    ColumnView<char8_t> m_records; // Unlike other bytes, writing these cannot change anything else.
    ColumnView<std::uint64_t> m_checkpoints;
};

class SpanWriter
{
public:
    SpanId append(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes);
    void dropBefore(SpanId id);
    std::size_t size() const { return m_times.size(); }
    std::size_t endRow() const { return m_times.endRow(); }
    SpanTable table() const;

private:
    void appendNumber(std::uint64_t number);
    std::uint8_t appendGuids(const SpanGuids &guids);
    std::uint8_t appendAttributes(std::span<const SpanAttribute> attributes);

    Column<TimeRange> m_times;
    Column<SpanTable::Tag> m_tags;
    Column<char8_t> m_records;
    Column<std::uint64_t> m_checkpoints;
    std::uint64_t m_lastEntity = 0;
};

// These are inline so that a reader's loop sheds the fields that it never sets.

inline void SpanWriter::appendNumber(std::uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        m_records.append(static_cast<char8_t>(number | 0x80));
    m_records.append(static_cast<char8_t>(number));
}

inline std::uint8_t SpanWriter::appendGuids(const SpanGuids &guids)
{
    const std::uint64_t entity = raw(guids.entity);
    std::uint8_t fields = 0;
    const auto append = [&](SpanTable::Field field, std::uint64_t number) {
        fields |= field;
        appendNumber(number);
    };
    append(SpanTable::HasEntity, entity - std::exchange(m_lastEntity, entity));
    if (guids.startEvent)
        append(SpanTable::HasStartEvent, raw(*guids.startEvent) - entity);
    if (guids.endEvent)
        append(SpanTable::HasEndEvent, raw(*guids.endEvent) - entity);
    if (guids.workload)
        append(SpanTable::HasWorkload, entity - raw(*guids.workload));
    if (guids.endTrack)
        append(SpanTable::HasEndTrack, raw(*guids.endTrack));
    return fields;
}

inline SpanId SpanWriter::append(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes)
{
    const std::size_t row = endRow();
    if (row % SpanTable::checkpointInterval == 0) {
        m_checkpoints.append(m_records.endRow());
        m_lastEntity = 0;
    }
    std::uint32_t fields = guids ? appendGuids(*guids) : 0;
    fields |= attributes.empty() ? 0 : appendAttributes(attributes);
    constexpr std::uint32_t trackMask = (1U << SpanTable::trackBits) - 1;
    m_tags.append({span.site, raw(span.track) & trackMask, raw(span.state) & 3U, fields & 63U});
    m_times.append(span.time);
    return toId<SpanId>(row);
}

} // namespace layerline
