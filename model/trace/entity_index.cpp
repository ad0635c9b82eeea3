#include "model/trace/entity_index.h"

#include "model/statistics/statistics.h"
#include "model/storage/halves.h"
#include "model/storage/sorting.h"

#include <map>

namespace layerline {
namespace {

template <typename Fact>
std::vector<std::uint32_t> sortedRows(const ColumnView<Fact> &facts, EntityKey Fact::*key, const std::stop_token &stop)
{
    std::vector<std::uint32_t> rows;
    for (const std::size_t row : facts.rows())
        rows.push_back(static_cast<std::uint32_t>(row));
    sortUnlessStopped(
        rows, [&](std::uint32_t left, std::uint32_t right) { return facts[left].*key < facts[right].*key; }, stop);
    return rows;
}

template <typename Fact>
std::vector<Fact> factsAbout(EntityKey entity, const std::vector<std::uint32_t> &rows, const ColumnView<Fact> &facts,
                             EntityKey Fact::*key)
{
    std::vector<Fact> found;
    for (const std::uint32_t row : std::ranges::equal_range(rows, entity, {}, [&](auto at) { return facts[at].*key; }))
        found.push_back(facts[row]);
    return found;
}

bool isHierarchical(LinkKind kind)
{
    return kind == LinkKind::Child || kind == LinkKind::Execution;
}

} // namespace

std::string_view findAttribute(std::span<const Attribute> attributes, std::string_view key)
{
    const auto found = std::ranges::find(attributes, key, &Attribute::key);
    return found == attributes.end() ? std::string_view() : found->value;
}

EntityIndex::EntityIndex(TracePtr snapshot, const std::stop_token &stop)
    : m_trace(std::move(snapshot)),
      m_attributes(sortedRows(m_trace->facts.attributes, &AttributeFact::entity, stop)),
      m_links(sortedRows(m_trace->facts.links, &LinkFact::head, stop)),
      m_events(sortedRows(m_trace->facts.events, &EventFact::entity, stop))
{
    const Trace &trace = *m_trace;
    std::map<std::pair<NetworkId, std::optional<LayerId>>, SiteId> siteOfOwner;
    for (const SiteId id : idsBetween<SiteId>(0, trace.sites.size())) {
        const Site &site = trace[id];
        if (!site.network || site.role == SiteRole::Detail)
            continue;
        if (site.workload)
            m_places.push_back(
                {{trace[*site.network].info.process, *site.workload}, *site.network, site.layer, true, id});
        else if (site.layer.has_value() == (site.role == SiteRole::Execution))
            siteOfOwner.try_emplace({*site.network, site.layer}, id);
    }
    const auto add = [&](std::optional<Guid> guid, NetworkId network, std::optional<LayerId> layer) {
        if (!guid)
            return;
        const auto site = siteOfOwner.find({network, layer});
        m_places.push_back({{trace[network].info.process, *guid},
                            network,
                            layer,
                            false,
                            site == siteOfOwner.end() ? std::nullopt : std::optional(site->second)});
    };
    for (const NetworkId id : trace.networkIds()) {
        add(trace[id].info.guid, id, std::nullopt);
        for (const LayerId layer : trace[id].graph->ids())
            add((*trace[id].graph)[layer].guid, id, layer);
    }
    std::ranges::stable_sort(m_places, {}, &Place::key);
}

void EntityIndex::indexSpans()
{
    const SpanTable &spans = m_trace->spans;
    m_spansOfSite.assign(m_trace->sites.size(), {});
    for (const SpanId span : spans.ids())
        m_spansOfSite[raw(spans.site(span))].push_back(span);
}

const EntityIndex::Place *EntityIndex::findPlace(EntityKey entity) const
{
    const auto found = std::ranges::lower_bound(m_places, entity, {}, &Place::key);
    return found != m_places.end() && found->key == entity ? &*found : nullptr;
}

std::vector<EntityRef> EntityIndex::roots() const
{
    std::vector<EntityKey> placed;
    for (const LinkFact &link : m_trace->facts.links.values()) {
        if (isHierarchical(link.kind))
            placed.push_back({link.head.process, link.tail});
    }
    std::ranges::sort(placed);
    std::vector<EntityRef> result;
    for (const EntityKey &entity : m_trace->facts.entities.values()) {
        // A cycle has no top, but a network is one whatever claims it.
        if (networkOf(entity) || !std::ranges::binary_search(placed, entity))
            result.push_back({entity});
    }
    return result;
}

std::vector<Attribute> EntityIndex::attributesOf(const EntityRef &entity) const
{
    const Trace &trace = *m_trace;
    std::vector<Attribute> attributes;
    if (const auto guids = entity.span ? trace.spans.extras(*entity.span).guids : std::nullopt) {
        const Site &site = trace.siteOf(*entity.span);
        if (guids->entity != entity.key.guid)
            attributes = {{"backendId", std::string(trace.strings[site.category])}, {"type", "workload"}};
        else if (guids->startEvent)
            attributes = {{"type", site.role == SiteRole::Inference ? "inference" : "workload_execution"}};
    }
    for (const auto &fact : factsAbout(entity.key, m_attributes, trace.facts.attributes, &AttributeFact::entity))
        attributes.push_back({std::string(trace.strings[fact.key]), std::string(trace.strings[fact.value])});
    std::ranges::stable_sort(attributes, {}, &Attribute::key);
    attributes.erase(std::ranges::unique(attributes, {}, &Attribute::key).begin(), attributes.end());
    return attributes;
}

std::vector<EntityEvent> EntityIndex::eventsOf(const EntityRef &entity) const
{
    const Trace &trace = *m_trace;
    std::vector<EntityEvent> events;
    const auto guids = entity.span ? trace.spans.extras(*entity.span).guids : std::nullopt;
    if (guids && guids->entity == entity.key.guid && guids->startEvent) {
        const Span span = trace.spans[*entity.span];
        events.push_back({*guids->startEvent, span.time.begin, "start_of_life", span.track});
        if (guids->endEvent)
            events.push_back({*guids->endEvent, span.time.end, "end_of_life", guids->endTrack.value_or(span.track)});
    }
    for (const EventFact &fact : factsAbout(entity.key, m_events, trace.facts.events, &EventFact::entity))
        events.push_back({fact.guid, fact.time, std::string(trace.strings[fact.eventClass]), fact.track});
    std::ranges::stable_sort(events, {}, &EntityEvent::guid);
    return events;
}

std::vector<EntityLink> EntityIndex::factLinks(EntityKey entity) const
{
    std::vector<EntityLink> links;
    for (const LinkFact &fact : factsAbout(entity, m_links, m_trace->facts.links, &LinkFact::head))
        links.push_back({fact.kind, fact.tail, fact.guid});
    std::ranges::stable_sort(links, {}, &EntityLink::guid);
    return links;
}

std::vector<SpanId> EntityIndex::spansOf(const Place &place, const std::stop_token &stop) const
{
    if (!m_spansOfSite.empty())
        return m_spansOfSite[raw(*place.site)];
    const auto stretches = spanStretches((*m_trace)[place.network], {});
    return collectInHalves<SpanId>(stretches.size(), spanCountOf(stretches) >= fewestSpansForTwoThreads,
                                   [&](std::size_t from, std::size_t to, std::vector<SpanId> &spans) {
                                       for (; from < to && !stop.stop_requested(); ++from) {
                                           m_trace->spans.forEach(stretches[from].first, stretches[from].second,
                                                                  [&, site = *place.site](SpanId id, const Span &span) {
                                                                      if (span.site == site)
                                                                          spans.push_back(id);
                                                                  });
                                       }
                                   });
}

std::vector<EntityIndex::Related> EntityIndex::below(const EntityRef &entity, const std::stop_token &stop) const
{
    std::vector<Related> related;
    const std::optional<EntityRef> own = entity.span ? entityOf(*entity.span) : std::nullopt;
    if (own && own->key != entity.key) {
        related.push_back({LinkKind::Execution, *own});
    } else if (own && m_trace->siteOf(*entity.span).role == SiteRole::Inference) {
        if (const auto inference = m_trace->inferenceOf(*entity.span)) {
            for (const SpanId member : (*m_trace)[inference->network][inference->inference].members()) {
                if (const auto execution = entityOf(member))
                    related.push_back({LinkKind::Child, *execution});
            }
        }
    }
    for (const EntityLink &link : factLinks(entity.key)) {
        if (!isHierarchical(link.kind))
            continue;
        // The members of an inference that never completed are linked by facts, and their spans follow its own.
        EntityRef child{{entity.key.process, link.other}};
        if (const auto next = toId<SpanId>(entity.span ? raw(*entity.span) + 1 + related.size() : 0);
            entity.span && m_trace->spans.contains(next) && entityOf(next) == EntityRef{child.key, next})
            child.span = next;
        related.push_back({link.kind, child});
    }
    const Place *place = findPlace(entity.key);
    if (!place || !place->site)
        return related;
    const bool isLayer = place->layer && !place->isWorkload;
    const std::vector<SpanId> spans = spansOf(*place, stop);
    constexpr std::size_t fewestForTwoThreads = 2000;
    const auto ofSpans = collectInHalves<Related>(
        spans.size(), spans.size() >= fewestForTwoThreads,
        [&](std::size_t from, std::size_t to, std::vector<Related> &found) {
            SpanTable::ExtrasCursor cursor(m_trace->spans);
            for (; from < to && !stop.stop_requested(); ++from) {
                const SpanId span = spans[from];
                const std::optional<SpanGuids> &guids = cursor.read(span).guids;
                if (guids && !isLayer)
                    found.push_back({LinkKind::Execution, {{entity.key.process, guids->entity}, span}});
                else if (guids && guids->workload)
                    found.push_back({LinkKind::Child, {{entity.key.process, *guids->workload}, span}});
            }
        });
    related.insert(related.end(), ofSpans.begin(), ofSpans.end());
    return related;
}

std::optional<EntityRef> EntityIndex::entityOf(SpanId span) const
{
    const std::optional<SpanGuids> guids = m_trace->spans.extras(span).guids;
    if (!guids)
        return std::nullopt;
    return EntityRef{{(*m_trace)[m_trace->spans.track(span)].info.process, guids->entity}, span};
}

std::optional<EntityRef> EntityIndex::workloadOf(SpanId span) const
{
    const ProcessId process = (*m_trace)[m_trace->spans.track(span)].info.process;
    if (const auto guids = m_trace->spans.extras(span).guids; guids && guids->workload)
        return EntityRef{{process, *guids->workload}, span};
    if (const auto lasting = m_trace->siteOf(span).workload)
        return EntityRef{{process, *lasting}};
    return std::nullopt;
}

std::optional<std::pair<NetworkId, LayerId>> EntityIndex::layerOf(const EntityRef &entity) const
{
    if (const Site *site = entity.span ? &m_trace->siteOf(*entity.span) : nullptr; site && site->layer)
        return std::pair(*site->network, *site->layer);
    const Place *place = findPlace(entity.key);
    return place && place->layer ? std::optional(std::pair(place->network, *place->layer)) : std::nullopt;
}

std::optional<NetworkId> EntityIndex::networkOf(EntityKey entity) const
{
    const Place *place = findPlace(entity);
    return place && !place->layer && !place->isWorkload ? std::optional(place->network) : std::nullopt;
}

} // namespace layerline
