#include "decoder/armnn/custom_assembler.h"

namespace layerline::armnn {

void CustomAssembler::commitReady()
{
    for (PendingEntity *entity : m_store.pending()) {
        if (!entity->isCommitted && isReady(*entity))
            commit(*entity);
    }
}

bool CustomAssembler::isReady(const PendingEntity &entity)
{
    const Round &round = m_store.round;
    if (entity.type != EntityType::Other && entity.type != EntityType::Unknown)
        return false;
    if (round.isLastChance(entity))
        return true;
    // A packet that ends just after a declaration leaves its type to the thread's next, which may be long in coming.
    if (entity.type == EntityType::Unknown && entity.attributes.empty() && entity.links.empty() &&
        entity.events.empty())
        return false;
    const auto count = [&](StringId eventClass) {
        return std::ranges::count(entity.events, eventClass, &Event::eventClass);
    };
    if (!round.isQuiet(entity) || count(m_words.startOfLife) > count(m_words.endOfLife))
        return false;
    const auto isResolved = [&](const Link &link) { return m_store.wasDeclared(link.head); };
    return round.isOverdue(entity) ||
           (entity.type == EntityType::Other && count(m_words.startOfLife) == count(m_words.endOfLife) &&
            std::ranges::all_of(entity.links, isResolved));
}

void CustomAssembler::commit(PendingEntity &entity)
{
    const auto isDangling = [&](const Link &link) { return !m_store.wasDeclared(link.head); };
    if (!m_store.wasDeclared(entity.guid) ||
        (m_store.round.isOverdue(entity) && std::ranges::any_of(entity.links, isDangling)))
        m_store.reportDangling(entity.offset);

    const bool isOwn = entity.type == EntityType::Other || (entity.type == EntityType::Unknown && entity.isDeclared);
    if (isOwn || !entity.events.empty()) {
        const Site site = describe(entity);
        drawEvents(entity, site);
        if (isOwn) {
            KnownEntity &known = m_store.remember(entity);
            known.type = EntityType::Other;
            known.network = site.network;
            known.layer = site.layer;
            if (entity.findEvent(m_words.endOfLife))
                noteEnded(entity.guid);
        }
    }
    m_store.commitAsFacts(entity);
}

// A backend may make entities in every inference, and a live connection may last for days.
void CustomAssembler::noteEnded(Guid entity)
{
    constexpr std::size_t remembered = 1 << 16;
    m_ended.push_back(entity);
    if (m_ended.size() > remembered) {
        if (m_store.typeOf(m_ended.front()) == EntityType::Other)
            m_store.forget(m_ended.front());
        m_ended.pop_front();
    }
}

// An entity with no name goes by that of the thing it is a run of, and it belongs to the layer that its parents do.
Site CustomAssembler::describe(const PendingEntity &entity)
{
    Site site{.name = entity.name, .category = entity.typeName};
    const auto inherit = [&](const KnownEntity *from) {
        if (from && from->layer && !site.layer) {
            site.network = from->network;
            site.layer = from->layer;
        }
    };
    inherit(m_store.findKnown(entity.guid));
    for (const Link &link : entity.links) {
        const KnownEntity *head = m_store.findKnown(link.head);
        const LinkKind kind = m_store.kindOf(link, entity);
        if (kind == LinkKind::Execution || kind == LinkKind::Child)
            inherit(head);
        if (head && kind == LinkKind::Execution && site.name == StringId::Empty)
            site.name = head->name;
    }
    if (site.category == StringId::Empty)
        site.category = m_store.builder.intern("entity");
    if (site.name == StringId::Empty)
        site.name = site.category;
    return site;
}

void CustomAssembler::drawEvents(PendingEntity &entity, const Site &site)
{
    const auto instant = [&](const Event &event) {
        Site named = site;
        named.name = event.eventClass;
        draw(entity.guid, named, event, event.time, SpanState::Instant);
    };
    std::vector<const Event *> starts;
    std::vector<const Event *> ends;
    for (const Event &event : entity.events) {
        if (event.eventClass == m_words.startOfLife)
            starts.push_back(&event);
        else if (event.eventClass == m_words.endOfLife)
            ends.push_back(&event);
        else
            instant(event);
    }
    for (auto *events : {&starts, &ends})
        std::ranges::stable_sort(*events, {}, &Event::time);
    for (std::size_t life = 0; life < std::max(starts.size(), ends.size()); ++life) {
        if (life >= starts.size()) {
            instant(*ends[life]);
        } else if (const Event &start = *starts[life]; life >= ends.size()) {
            draw(entity.guid, site, start, std::max(start.time, m_store.builder.extent().end), SpanState::Unfinished);
        } else if (ends[life]->time < start.time) {
            m_store.reportEndBeforeStart(entity.offset);
        } else {
            draw(entity.guid, site, start, ends[life]->time, SpanState::Complete);
        }
    }
}

void CustomAssembler::draw(Guid entity, const Site &site, const Event &start, Nanoseconds end, SpanState state)
{
    const auto [slot, isNew] = m_sites.try_emplace(SiteKey{site.name, site.category, site.network, site.layer});
    if (isNew)
        slot->second = m_store.builder.addSite(site);
    m_store.builder.addSpan({{start.time, end}, slot->second, m_store.sideTrack(start.track, site.category), state},
                            SpanGuids{.entity = entity});
}

} // namespace layerline::armnn
