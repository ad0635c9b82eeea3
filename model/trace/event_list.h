#pragma once

#include "model/trace/trace.h"

#include <array>
#include <stop_token>

namespace layerline {

// One event of a trace: the start or end of a span, or one among the facts.
struct EventRef {
    enum class Source : std::uint8_t { SpanStart, SpanEnd, Fact };

    std::uint32_t row = 0;
    Source source = Source::SpanStart;

    std::optional<SpanId> span() const { return source == Source::Fact ? std::nullopt : std::optional(SpanId{row}); }
    auto operator<=>(const EventRef &) const = default;
};

struct EventQuery {
    enum class Order : std::uint8_t { Class, Entity, Thread, Duration, Time };

    std::string filter; // In the class, the entity's name or the thread's title.
    std::optional<TimeRange> window;
    Order order = Order::Time;
    bool isDescending = false;
    std::size_t limit = 2'000'000;

    bool operator==(const EventQuery &) const = default;
};

// The events that a query selects, in its order. Past its limit only the first are kept, which bounds the memory.
class EventList
{
public:
    // If it is stopped, the list should be thrown away.
    EventList(TracePtr trace, EventQuery query, const std::stop_token &stop = {});

    const Trace &trace() const { return *m_trace; }
    std::size_t size() const { return m_rows.size(); }
    std::size_t matchCount() const { return m_matchCount; }
    EventRef operator[](std::size_t row) const { return m_rows[row].event; }
    std::optional<std::size_t> find(EventRef event) const;

    Nanoseconds timeOf(EventRef event) const;
    // Of the span that it starts or ends.
    std::optional<Nanoseconds> durationOf(EventRef event) const;
    TrackId trackOf(EventRef event) const;
    std::string_view classOf(EventRef event) const;
    std::string_view entityOf(EventRef event) const;
    std::optional<Guid> guidOf(EventRef event) const;

private:
    struct Row {
        std::int64_t rank = 0; // Of the text that is sorted by, or the duration; 0 in time order.
        EventRef event;
        Nanoseconds time = 0;
    };

    bool precedes(const Row &left, const Row &right) const;
    void nameFactEntities(const std::stop_token &stop);
    void rankTexts();
    void collect(const std::stop_token &stop);
    std::uint32_t rankOf(std::string_view text) const;
    Row rowOf(EventRef event) const;
    Row rowOf(EventRef event, const Span &span) const;
    void keepFirst();

    TracePtr m_trace;
    EventQuery m_query;
    std::vector<std::string> m_factEntities; // By the event's row.
    std::vector<std::string_view> m_sortedTexts;
    std::array<std::uint32_t, 3> m_classRanks{}; // Of a span's start, its end, and an instant.
    std::vector<std::uint32_t> m_siteRanks;
    std::vector<std::uint32_t> m_trackRanks;
    std::vector<Row> m_rows;
    std::size_t m_matchCount = 0;
};

} // namespace layerline
