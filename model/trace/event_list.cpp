#include "model/trace/event_list.h"

#include "model/storage/sorting.h"
#include "model/trace/entity_index.h"
#include "model/trace/navigation.h"

#include <fmt/format.h>

namespace layerline {
namespace {

using Order = EventQuery::Order;
using Source = EventRef::Source;

constexpr std::array<std::string_view, 3> spanClasses{"start_of_life", "end_of_life", "instant"};

std::size_t spanClassOf(Source source, SpanState state)
{
    return state == SpanState::Instant ? 2 : source == Source::SpanEnd ? 1 : 0;
}

} // namespace

EventList::EventList(TracePtr snapshot, EventQuery query, const std::stop_token &stop)
    : m_trace(std::move(snapshot)), m_query(std::move(query))
{
    nameFactEntities(stop);
    if (stop.stop_requested())
        return;
    rankTexts();
    collect(stop);
    if (stop.stop_requested())
        return;
    keepFirst();
    sortUnlessStopped(m_rows, [this](const Row &left, const Row &right) { return precedes(left, right); }, stop);
}

void EventList::collect(const std::stop_token &stop)
{
    const Trace &trace = *m_trace;
    const auto matches = [&](std::string_view text) { return containsText(text, m_query.filter); };
    std::vector<std::uint8_t> siteMatches;
    for (const Site &site : trace.sites.values())
        siteMatches.push_back(matches(trace.nameOf(site)));
    std::vector<std::uint8_t> trackMatches;
    for (const TrackId track : idsBetween<TrackId>(0, trace.tracks.size()))
        trackMatches.push_back(matches(trace.title(track)));
    const std::array classMatches{matches(spanClasses[0]), matches(spanClasses[1]), matches(spanClasses[2])};
    const TimeRange window = m_query.window.value_or(TimeRange{-maxTime, maxTime});

    // Once the list has been cut, whatever comes after its last row can never be in it.
    std::optional<Row> last;
    const auto add = [&](const Row &row) {
        if (!window.contains({row.time, row.time}))
            return;
        ++m_matchCount;
        if (m_query.limit == 0 || (last && !precedes(row, *last)))
            return;
        m_rows.push_back(row);
        if (m_rows.size() > m_query.limit + m_query.limit / 2) {
            keepFirst();
            last = m_rows.back();
        }
    };
    for (const std::size_t row : trace.facts.events.rows()) {
        const EventRef event{static_cast<std::uint32_t>(row), Source::Fact};
        if (trackMatches[raw(trackOf(event))] || matches(classOf(event)) || matches(entityOf(event)))
            add(rowOf(event));
    }
    const auto addSpanEvent = [&](EventRef event, const Span &span) {
        if (siteMatches[raw(span.site)] || trackMatches[raw(span.track)] ||
            classMatches[spanClassOf(event.source, span.state)])
            add(rowOf(event, span));
    };
    const auto addSpan = [&](SpanId id, Span span) {
        if (!window.touches(span.time) || span.state == SpanState::Unplaced || trace.spans.hasEventsAmongFacts(id))
            return;
        addSpanEvent({raw(id), Source::SpanStart}, span);
        if (span.state != SpanState::Complete)
            return;
        if (trace.spans.endsOnAnotherTrack(id))
            span.track = trackOf({raw(id), Source::SpanEnd});
        addSpanEvent({raw(id), Source::SpanEnd}, span);
    };
    // Spans lie roughly in time order. Taking them in the list's direction means that few rows are kept in vain.
    constexpr std::size_t stretch = 1 << 14;
    for (std::size_t done = 0; done < trace.spans.size() && !stop.stop_requested(); done += stretch) {
        const std::size_t count = std::min(stretch, trace.spans.size() - done);
        const std::size_t first =
            m_query.isDescending ? trace.spans.endRow() - done - count : trace.spans.firstRow() + done;
        trace.spans.forEach(first, first + count, addSpan);
    }
}

bool EventList::precedes(const Row &left, const Row &right) const
{
    const auto key = [](const Row &row) { return std::tie(row.rank, row.time, row.event); };
    return m_query.isDescending ? key(right) < key(left) : key(left) < key(right);
}

void EventList::keepFirst()
{
    if (m_rows.size() <= m_query.limit)
        return;
    std::ranges::nth_element(m_rows, m_rows.begin() + static_cast<std::ptrdiff_t>(m_query.limit) - 1,
                             [this](const Row &left, const Row &right) { return precedes(left, right); });
    m_rows.resize(m_query.limit);
}

void EventList::nameFactEntities(const std::stop_token &stop)
{
    const EntityIndex index(m_trace, stop);
    for (const EventFact &fact : m_trace->facts.events.values()) {
        if (stop.stop_requested())
            return;
        const std::vector<Attribute> attributes = index.attributesOf({fact.entity});
        const auto valueOf = [&](std::string_view key) { return findAttribute(attributes, key); };
        if (const std::optional<NetworkId> network = index.networkOf(fact.entity))
            m_factEntities.push_back(m_trace->title(*network));
        else if (!valueOf("name").empty())
            m_factEntities.emplace_back(valueOf("name"));
        else
            m_factEntities.push_back(
                fmt::format("{} {}", valueOf("type").empty() ? "Entity" : valueOf("type"), raw(fact.entity.guid)));
    }
}

void EventList::rankTexts()
{
    const Trace &trace = *m_trace;
    if (m_query.order == Order::Thread) {
        std::vector<TrackId> tracks = toVector(idsBetween<TrackId>(0, trace.tracks.size()));
        std::ranges::stable_sort(tracks, {}, [&](TrackId track) { return trace[track].info.thread; });
        m_trackRanks.resize(tracks.size());
        for (std::uint32_t rank = 0; rank < tracks.size(); ++rank)
            m_trackRanks[raw(tracks[rank])] = rank;
    } else if (m_query.order == Order::Class) {
        m_sortedTexts.assign(spanClasses.begin(), spanClasses.end());
        for (const EventFact &fact : trace.facts.events.values())
            m_sortedTexts.push_back(trace.strings[fact.eventClass]);
    } else if (m_query.order == Order::Entity) {
        m_sortedTexts.assign(m_factEntities.begin(), m_factEntities.end());
        for (const Site &site : trace.sites.values())
            m_sortedTexts.push_back(trace.nameOf(site));
    }
    std::ranges::sort(m_sortedTexts);
    m_sortedTexts.erase(std::ranges::unique(m_sortedTexts).begin(), m_sortedTexts.end());
    if (m_query.order == Order::Class) {
        std::ranges::transform(spanClasses, m_classRanks.begin(), [&](std::string_view text) { return rankOf(text); });
    } else if (m_query.order == Order::Entity) {
        for (const Site &site : trace.sites.values())
            m_siteRanks.push_back(rankOf(trace.nameOf(site)));
    }
}

std::uint32_t EventList::rankOf(std::string_view text) const
{
    return static_cast<std::uint32_t>(std::ranges::lower_bound(m_sortedTexts, text) - m_sortedTexts.begin());
}

// `span` has the event's own track.
inline EventList::Row EventList::rowOf(EventRef event, const Span &span) const
{
    const std::int64_t rank = m_query.order == Order::Duration
                                  ? span.state == SpanState::Complete ? span.time.duration() : 0
                              : m_query.order == Order::Thread ? m_trackRanks[raw(span.track)]
                              : m_query.order == Order::Class  ? m_classRanks[spanClassOf(event.source, span.state)]
                              : m_query.order == Order::Entity ? m_siteRanks[raw(span.site)]
                                                               : 0;
    return {rank, event, event.source == Source::SpanStart ? span.time.begin : span.time.end};
}

EventList::Row EventList::rowOf(EventRef event) const
{
    if (event.span()) {
        Span span = m_trace->spans[*event.span()];
        span.track = trackOf(event);
        return rowOf(event, span);
    }
    const std::uint32_t rank = m_query.order == Order::Thread   ? m_trackRanks[raw(trackOf(event))]
                               : m_query.order == Order::Class  ? rankOf(classOf(event))
                               : m_query.order == Order::Entity ? rankOf(entityOf(event))
                                                                : 0;
    return {rank, event, timeOf(event)};
}

std::optional<std::size_t> EventList::find(EventRef event) const
{
    if (event.span() ? !m_trace->spans.contains(*event.span()) : event.row >= m_factEntities.size())
        return std::nullopt;
    const auto found = std::ranges::lower_bound(
        m_rows, rowOf(event), [this](const Row &left, const Row &right) { return precedes(left, right); });
    return found != m_rows.end() && found->event == event ? std::optional<std::size_t>(found - m_rows.begin())
                                                          : std::nullopt;
}

Nanoseconds EventList::timeOf(EventRef event) const
{
    if (!event.span())
        return m_trace->facts.events[event.row].time;
    const TimeRange time = m_trace->spans.time(*event.span());
    return event.source == Source::SpanStart ? time.begin : time.end;
}

std::optional<Nanoseconds> EventList::durationOf(EventRef event) const
{
    if (!event.span() || m_trace->spans.state(*event.span()) != SpanState::Complete)
        return std::nullopt;
    return m_trace->spans.time(*event.span()).duration();
}

TrackId EventList::trackOf(EventRef event) const
{
    if (!event.span())
        return m_trace->facts.events[event.row].track;
    if (event.source == Source::SpanEnd && m_trace->spans.endsOnAnotherTrack(*event.span()))
        return *m_trace->spans.extras(*event.span()).guids->endTrack;
    return m_trace->spans.track(*event.span());
}

std::string_view EventList::classOf(EventRef event) const
{
    if (!event.span())
        return m_trace->strings[m_trace->facts.events[event.row].eventClass];
    return spanClasses[spanClassOf(event.source, m_trace->spans.state(*event.span()))];
}

std::string_view EventList::entityOf(EventRef event) const
{
    return event.span() ? m_trace->nameOf(*event.span()) : m_factEntities[event.row];
}

std::optional<Guid> EventList::guidOf(EventRef event) const
{
    if (!event.span())
        return m_trace->facts.events[event.row].guid;
    const std::optional<SpanGuids> guids = m_trace->spans.extras(*event.span()).guids;
    return !guids ? std::nullopt : event.source == Source::SpanStart ? guids->startEvent : guids->endEvent;
}

} // namespace layerline
