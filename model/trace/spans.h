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

// Every span of a trace, in the order they were added. A row takes 16 bytes. GUIDs and attributes are packed into one
// variable-length record a span, which is found by decoding from the nearest checkpoint.
class SpanTable
{
public:
    static constexpr int trackBits = 17;
    static constexpr int siteBits = 30;

    std::size_t size() const { return endRow() - m_firstRow; }
    std::size_t firstRow() const { return m_firstRow; }
    std::size_t endRow() const { return m_rows.endRow(); }
    bool contains(SpanId id) const { return m_firstRow <= raw(id) && raw(id) < endRow(); }
    auto ids() const { return idsBetween<SpanId>(firstRow(), endRow()); }

    [[gnu::always_inline]] TimeRange time(SpanId id) const
    {
        return timeOf(m_rows[raw(id)], m_origins[raw(id) / originInterval]);
    }
    SiteId site(SpanId id) const { return m_rows[raw(id)].site(); }
    TrackId track(SpanId id) const { return m_rows[raw(id)].track(); }
    SpanState state(SpanId id) const { return m_rows[raw(id)].state(); }
    Span operator[](SpanId id) const { return spanOf(m_rows[raw(id)], m_origins[raw(id) / originInterval]); }
    // GCC takes a function that only prefetches for one without effect, and drops the call.
    [[gnu::always_inline]] void prefetch(SpanId id) const { __builtin_prefetch(&m_rows[raw(id)]); }

    // What the extras would tell, without decoding them.
    bool hasEventsAmongFacts(SpanId id) const { return (fieldsOf(id) & (HasEntity | HasStartEvent)) == HasEntity; }
    bool hasAttributes(SpanId id) const { return (fieldsOf(id) & HasAttributes) != 0; }
    bool endsOnAnotherTrack(SpanId id) const { return (fieldsOf(id) & HasEndTrack) != 0; }

    // Calls `visit(id, span)` for the rows [first, end), faster than reading them one by one.
    template <typename Visit>
    void forEach(std::size_t first, std::size_t end, Visit visit) const
    {
        while (first < end) {
            const Nanoseconds origin = m_origins[first / originInterval];
            for (const Row &row : m_rows.stretchAt(first, std::min(end, (first / originInterval + 1) * originInterval)))
                visit(toId<SpanId>(first++), spanOf(row, origin));
        }
    }

    struct Extras {
        std::optional<SpanGuids> guids;
        std::vector<std::pair<StringId, std::string>> attributes;
    };

    // Of the last record that had an entity.
    struct GuidSteps {
        std::uint64_t entity = 0;
        std::uint64_t fromPrevious = 0;
        std::uint64_t toStartEvent = 0;
        std::uint64_t toEndEvent = 0;
    };

    // Reads the extras of many spans. Ascending ids cost one record each; any other order, half a checkpoint interval.
    class ExtrasCursor
    {
    public:
        explicit ExtrasCursor(const SpanTable &table) : m_table(table) {}
        const Extras &read(SpanId id, std::optional<StringId> onlyKey = {});

    private:
        std::uint64_t readNumber();
        void readRecord(std::uint8_t fields, bool wanted, std::optional<StringId> onlyKey);

        const SpanTable &m_table;
        std::optional<std::size_t> m_nextRow;
        std::size_t m_position = 0;
        GuidSteps m_last;
        Extras m_extras;
    };

    Extras extras(SpanId id) const { return ExtrasCursor(*this).read(id); }

private:
    friend class SpanWriter;

    static constexpr std::size_t checkpointInterval = 64;
    static constexpr std::size_t originInterval = 2048;

    // A span's record holds these as varints, in this order. GUIDs are stored as differences modulo 2^64, which are
    // small in a sound stream and still exact in any other.
    enum Field : std::uint8_t {
        HasEntity = 1,
        HasStartEvent = 2,
        HasEndEvent = 4,
        HasWorkload = 8,
        HasEndTrack = 16,
        HasAttributes = 32,
        // Without an entity: it has one and both events, at the same distances as in the last record that had an
        // entity.
        RepeatsGuidSteps = HasStartEvent | HasEndEvent,
    };

    // The begin counts from an origin that many rows share. Times that do not fit are kept apart, and then `duration`
    // is their row there.
    struct Row {
        static constexpr int fieldBits = 6;
        static constexpr int beginShift = trackBits + fieldBits + 1;

        std::int64_t packed = 0; // From the top: begin, whether it is kept apart, fields, track.
        std::uint32_t duration = 0;
        std::uint32_t siteAndState = 0;

        Nanoseconds begin() const { return packed >> beginShift; }
        bool isKeptApart() const { return (packed >> (beginShift - 1) & 1) != 0; }
        std::uint8_t fields() const { return packed >> trackBits & ((1 << fieldBits) - 1); }
        TrackId track() const { return toId<TrackId>(packed & ((1 << trackBits) - 1)); }
        SiteId site() const { return SiteId{siteAndState >> (32 - siteBits)}; }
        SpanState state() const { return toId<SpanState>(siteAndState & 3); }
    };
    struct WideTime {
        TimeRange time;
        SpanId span{};
    };

    [[gnu::always_inline]] TimeRange timeOf(const Row &row, Nanoseconds origin) const
    {
        if (row.isKeptApart()) [[unlikely]]
            return wideTimeOf(row);
        return {origin + row.begin(), origin + row.begin() + row.duration};
    }
    TimeRange wideTimeOf(const Row &row) const;
    [[gnu::always_inline]] Span spanOf(const Row &row, Nanoseconds origin) const
    {
        return {timeOf(row, origin), row.site(), row.track(), row.state()};
    }
    std::uint8_t fieldsOf(SpanId id) const { return m_rows[raw(id)].fields(); }

    std::size_t m_firstRow = 0; // The rows go back to its checkpoint.
    ColumnView<Row> m_rows;
    ColumnView<Nanoseconds> m_origins;
    ColumnView<WideTime> m_wideTimes;
    ColumnView<char8_t> m_records; // Unlike other bytes, writing these cannot change anything else.
    ColumnView<std::uint64_t> m_checkpoints;
};

class SpanWriter
{
public:
    SpanId append(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes);
    void dropBefore(SpanId id);
    std::size_t size() const { return endRow() - m_firstRow; }
    std::size_t endRow() const { return m_rows.endRow(); }
    SpanTable table() const;

private:
    void appendNumber(std::uint64_t number);
    std::uint8_t appendGuids(const SpanGuids &guids);
    std::uint8_t appendAttributes(std::span<const SpanAttribute> attributes);

    std::size_t m_firstRow = 0;
    Column<SpanTable::Row> m_rows;
    Column<Nanoseconds> m_origins;
    Column<SpanTable::WideTime> m_wideTimes;
    Column<char8_t> m_records;
    Column<std::uint64_t> m_checkpoints;
    Nanoseconds m_origin = 0;
    SpanTable::GuidSteps m_last;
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
    const SpanTable::GuidSteps steps{entity, entity - m_last.entity,
                                     guids.startEvent ? raw(*guids.startEvent) - entity : 0,
                                     guids.endEvent ? raw(*guids.endEvent) - entity : 0};
    std::uint8_t fields = 0;
    const auto append = [&](SpanTable::Field field, std::uint64_t number) {
        fields |= field;
        appendNumber(number);
    };
    constexpr std::uint64_t inTwoBytes = 1 << 14;
    if (const std::span room = m_records.room();
        guids.startEvent && guids.endEvent && room.size() >= 6 &&
        (steps.fromPrevious | steps.toStartEvent | steps.toEndEvent) < inTwoBytes) {
        // Without a branch: where threads run at once, no processor can predict these steps.
        std::size_t size = 0;
        const auto put = [&](std::uint64_t number) {
            const std::uint64_t isLong = (number + inTwoBytes - 0x80) / inTwoBytes;
            room[size] = static_cast<char8_t>(number | isLong << 7);
            room[size + 1] = static_cast<char8_t>(number >> 7);
            size += 1 + isLong;
        };
        put(steps.fromPrevious);
        put(steps.toStartEvent);
        put(steps.toEndEvent);
        const bool differs = ((steps.fromPrevious ^ m_last.fromPrevious) | (steps.toStartEvent ^ m_last.toStartEvent) |
                              (steps.toEndEvent ^ m_last.toEndEvent)) != 0;
        m_records.takeFromRoom(size & -std::size_t{differs});
        fields = static_cast<std::uint8_t>(SpanTable::RepeatsGuidSteps + int{differs} * SpanTable::HasEntity);
    } else {
        append(SpanTable::HasEntity, steps.fromPrevious);
        if (guids.startEvent)
            append(SpanTable::HasStartEvent, steps.toStartEvent);
        if (guids.endEvent)
            append(SpanTable::HasEndEvent, steps.toEndEvent);
    }
    m_last = steps;
    if (guids.workload)
        append(SpanTable::HasWorkload, entity - raw(*guids.workload));
    if (guids.endTrack)
        append(SpanTable::HasEndTrack, raw(*guids.endTrack));
    return fields;
}

inline SpanId SpanWriter::append(const Span &span, const SpanGuids *guids, std::span<const SpanAttribute> attributes)
{
    using Row = SpanTable::Row;
    const auto id = toId<SpanId>(endRow());
    if (raw(id) % SpanTable::checkpointInterval == 0) [[unlikely]] {
        m_checkpoints.append(m_records.endRow());
        m_last = {};
        if (raw(id) % SpanTable::originInterval == 0)
            m_origins.append(m_origin = span.time.begin);
    }
    std::int64_t fields = guids ? appendGuids(*guids) : 0;
    fields |= attributes.empty() ? 0 : appendAttributes(attributes);

    Nanoseconds begin = span.time.begin - m_origin;
    auto duration = static_cast<std::uint32_t>(span.time.duration());
    if (begin << Row::beginShift >> Row::beginShift != begin || duration != span.time.duration()) [[unlikely]] {
        begin = 0;
        duration = static_cast<std::uint32_t>(m_wideTimes.endRow());
        fields |= 1 << Row::fieldBits;
        m_wideTimes.append({span.time, id});
    }
    m_rows.append({begin << Row::beginShift | fields << SpanTable::trackBits | raw(span.track), duration,
                   raw(span.site) << (32 - SpanTable::siteBits) | raw(span.state)});
    return id;
}

} // namespace layerline
