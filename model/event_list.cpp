#include "model/event_list.h"

#include "model/entity_index.h"
#include "model/navigation.h"

#include <fmt/core.h>

#include <array>

namespace layerline {
namespace {

using Order = EventQuery::Order;
using Source = EventRef::Source;

constexpr std::string_view startClass = "start_of_life";
constexpr std::string_view endClass = "end_of_life";
constexpr std::string_view instantClass = "instant";

} // namespace

EventList::EventList(TracePtr snapshot, EventQuery query, const std::stop_token &stop)
    : m_trace(std::move(snapshot)), m_query(std::move(query))
{
    const Trace &trace = *m_trace;
    nameFactEntities();
    rankTexts();
    const auto matches = [&](std::string_view text) { return containsText(text, m_query.filter); };
    std::vector<bool> siteMatches;
    for (const Site &site : trace.sites.values())
        siteMatches.push_back(matches(trace.nameOf(site)));
    std::vector<bool> trackMatches;
    for (const TrackId track : idsBetween<TrackId>(0, trace.tracks.size()))
        trackMatches.push_back(matches(trace.title(track)));
    const std::array classMatches{matches(startClass), matches(endClass), matches(instantClass)};

    // Once the list has been cut, whatever comes after its last row can never be in it.
    std::optional<Row> last;
    const auto add = [&](EventRef event, TrackId track, bool isMatch) {
        const Nanoseconds time = timeOf(event);
        if (!(isMatch || trackMatches[raw(track)]) || (m_query.window && !m_query.window->contains({time, time})))
            return;
        ++m_matchCount;
        if (const Row row = rowOf(event, track); !last || precedes(row, *last))
            m_rows.push_back(row);
        if (m_rows.size() == 2 * m_query.limit) {
            keepFirst();
            last = m_rows.back();
        }
    };
    for (const std::size_t row : trace.facts.events.rows()) {
        const EventRef event{static_cast<std::uint32_t>(row), Source::Fact};
        add(event, trackOf(event), matches(classOf(event)) || matches(entityOf(event)));
    }
    SpanTable::ExtrasCursor cursor(trace.spans);
    const bool mayHaveGuids = trace.facts.size() > 0;
    for (const SpanId id : trace.spans.ids()) {
        if (raw(id) % (1U << 14) == 0 && stop.stop_requested())
            return;
        const Span span = trace.spans[id];
        if ((m_query.window && !m_query.window->touches(span.time)) || span.state == SpanState::Unplaced)
            continue;
        const std::optional<SpanGuids> guids = mayHaveGuids ? cursor.read(id).guids : std::nullopt;
        if (guids && !guids->startEvent)
            continue;
        const bool isNamed = siteMatches[raw(span.site)];
        add({raw(id), Source::SpanStart}, span.track,
            isNamed || classMatches[span.state == SpanState::Instant ? 2 : 0]);
        if (span.state == SpanState::Complete)
            add({raw(id), Source::SpanEnd}, guids ? guids->endTrack.value_or(span.track) : span.track,
                isNamed || classMatches[1]);
    }
    keepFirst();
    std::ranges::stable_sort(m_rows, [this](const Row &left, const Row &right) { return precedes(left, right); });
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

void EventList::nameFactEntities()
{
    const EntityIndex index(m_trace);
    for (const EventFact &fact : m_trace->facts.events.values()) {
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
        m_sortedTexts = {startClass, endClass, instantClass};
        for (const EventFact &fact : trace.facts.events.values())
            m_sortedTexts.push_back(trace.strings[fact.eventClass]);
    } else if (m_query.order == Order::Entity) {
        m_sortedTexts.assign(m_factEntities.begin(), m_factEntities.end());
        for (const Site &site : trace.sites.values())
            m_sortedTexts.push_back(trace.nameOf(site));
    }
    std::ranges::sort(m_sortedTexts);
    m_sortedTexts.erase(std::ranges::unique(m_sortedTexts).begin(), m_sortedTexts.end());
    if (m_query.order == Order::Entity) {
        for (const Site &site : trace.sites.values())
            m_siteRanks.push_back(rankOf(trace.nameOf(site)));
    }
}

std::uint32_t EventList::rankOf(std::string_view text) const
{
    return static_cast<std::uint32_t>(std::ranges::lower_bound(m_sortedTexts, text) - m_sortedTexts.begin());
}

EventList::Row EventList::rowOf(EventRef event, TrackId track) const
{
    Row row{.event = event, .time = timeOf(event)};
    if (m_query.order == Order::Thread)
        row.rank = m_trackRanks[raw(track)];
    else if (m_query.order == Order::Class)
        row.rank = rankOf(classOf(event));
    else if (m_query.order == Order::Entity)
        row.rank = event.span() ? m_siteRanks[raw(m_trace->spans.site(*event.span()))] : rankOf(entityOf(event));
    return row;
}

std::optional<std::size_t> EventList::find(EventRef event) const
{
    if (event.span() && !m_trace->spans.contains(*event.span()))
        return std::nullopt;
    const auto found =
        std::ranges::lower_bound(m_rows, rowOf(event, trackOf(event)),
                                 [this](const Row &left, const Row &right) { return precedes(left, right); });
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

TrackId EventList::trackOf(EventRef event) const
{
    if (!event.span())
        return m_trace->facts.events[event.row].track;
    const auto guids = event.source == Source::SpanEnd ? m_trace->spans.extras(*event.span()).guids : std::nullopt;
    return guids && guids->endTrack ? *guids->endTrack : m_trace->spans.track(*event.span());
}

std::string_view EventList::classOf(EventRef event) const
{
    if (!event.span())
        return m_trace->strings[m_trace->facts.events[event.row].eventClass];
    if (m_trace->spans.state(*event.span()) == SpanState::Instant)
        return instantClass;
    return event.source == Source::SpanStart ? startClass : endClass;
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
