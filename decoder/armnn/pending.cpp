#include "decoder/armnn/pending.h"

namespace layerline::armnn {

const Event *PendingEntity::findEvent(StringId eventClass) const
{
    const auto found = std::ranges::find(events, eventClass, &Event::eventClass);
    return found == events.end() ? nullptr : &*found;
}

std::optional<StringId> PendingEntity::findAttribute(StringId key) const
{
    const auto found = std::ranges::find(attributes, key, &std::pair<StringId, StringId>::first);
    return found == attributes.end() ? std::nullopt : std::optional(found->second);
}

PendingEntity &EntityStore::touch(Guid guid, ByteOffset offset)
{
    // An entity's messages come together.
    if (!m_lastTouched || m_lastTouched->guid != guid)
        m_lastTouched = &findOrAddPending(guid, offset);
    m_lastTouched->lastTouched = round.number;
    return *m_lastTouched;
}

[[gnu::noinline]] PendingEntity &EntityStore::findOrAddPending(Guid guid, ByteOffset offset)
{
    const auto [slot, isNew] = m_pending.try_emplace(guid);
    PendingEntity &entity = slot->second;
    if (isNew) {
        entity.guid = guid;
        entity.offset = offset;
        if (const KnownEntity *known = findKnown(guid)) {
            entity.type = known->type;
            entity.typeName = known->typeName;
            entity.name = known->name;
        }
        m_queue.push_back(&entity);
        ++m_undeclared;
    }
    return entity;
}

void EntityStore::declare(Guid guid, ByteOffset offset)
{
    coverage.markWatched(guid, offset);
    if (KnownEntity *known = findKnown(guid)) {
        known->isRedeclared = known->type != EntityType::Other;
        return;
    }
    PendingEntity &entity = touch(guid, offset);
    if (!std::exchange(entity.isDeclared, true)) {
        entity.order = ++m_declarations;
        --m_undeclared;
    }
}

void EntityStore::setAttribute(PendingEntity &entity, StringId key, StringId value)
{
    const Words &words = vocabulary.words;
    entity.attributes.emplace_back(key, value);
    if (key == words.name && entity.name == StringId::Empty)
        entity.name = value;
    if (key != words.type || entity.type != EntityType::Unknown)
        return;
    entity.typeName = value;
    entity.type = value == words.workloadExecution ? EntityType::Execution
                  : value == words.workload        ? EntityType::Workload
                  : value == words.inference       ? EntityType::Inference
                  : value == words.layer           ? EntityType::Layer
                  : value == words.network         ? EntityType::Network
                                                   : EntityType::Other;
}

void EntityStore::sweepCommitted()
{
    m_lastTouched = nullptr;
    std::erase_if(m_queue,
                  [&](PendingEntity *entity) { return entity->isCommitted && m_pending.erase(Guid{entity->guid}); });
    m_undeclared = std::ranges::count(m_queue, false, &PendingEntity::isDeclared);
}

KnownEntity &EntityStore::remember(const PendingEntity &entity)
{
    KnownEntity &known = m_known[entity.guid];
    known.type = entity.type;
    known.typeName = entity.typeName;
    known.name = entity.name;
    return known;
}

EntityType EntityStore::typeOf(Guid guid)
{
    if (const PendingEntity *entity = findPending(guid))
        return entity->type;
    const KnownEntity *known = findKnown(guid);
    return known ? known->type : EntityType::Unknown;
}

bool EntityStore::wasDeclared(Guid guid)
{
    const PendingEntity *entity = findPending(guid);
    return (entity && entity->isDeclared) || findKnown(guid) || coverage.contains(guid);
}

LinkKind EntityStore::kindOf(const Link &link, const PendingEntity &tail)
{
    if (link.kind)
        return *link.kind;
    const EntityType head = typeOf(link.head);
    if (head == EntityType::Layer && tail.type == EntityType::Layer)
        return LinkKind::Connection;
    if ((head == EntityType::Network && tail.type == EntityType::Inference) ||
        (head == EntityType::Workload && tail.type == EntityType::Execution))
        return LinkKind::Execution;
    return LinkKind::Child;
}

const Link *EntityStore::findLink(const PendingEntity &tail, LinkKind kind)
{
    const auto found = std::ranges::find_if(tail.links, [&](const Link &link) { return kindOf(link, tail) == kind; });
    return found == tail.links.end() ? nullptr : &*found;
}

TrackId EntityStore::findOrAddTrack(Tid thread)
{
    return findOrAdd(m_threadTracks, thread, [&] { return builder.addTrack({.process = process, .thread = thread}); });
}

TrackId EntityStore::sideTrack(TrackId threadTrack, StringId purpose)
{
    return findOrAdd(m_sideTracks, {threadTrack, purpose}, [&] {
        TrackInfo info = builder.edit(threadTrack);
        info.purpose = builder.text(purpose);
        return builder.addTrack(std::move(info));
    });
}

void EntityStore::commitAsFacts(PendingEntity &entity)
{
    const EntityKey key{process, entity.guid};
    if (entity.isDeclared)
        builder.addFact(key);
    for (const auto &[name, value] : entity.attributes)
        builder.addFact(AttributeFact{key, name, value});
    for (const Link &link : entity.links)
        builder.addFact(LinkFact{{process, link.head}, entity.guid, link.guid, kindOf(link, entity)});
    for (const Event &event : entity.events)
        builder.addFact(EventFact{key, event.guid, event.time, event.eventClass, event.track});
    entity.isCommitted = true;
}

void EntityStore::reportDangling(ByteOffset offset)
{
    builder.problems().report(problem::lostData, offset,
                              "Messages refer to things that were never declared, so packets are missing.");
}

void EntityStore::reportEndBeforeStart(ByteOffset offset)
{
    builder.problems().report(problem::endBeforeStart, offset,
                              "Something ends before it starts. It is left out of the timeline and the statistics.");
}

} // namespace layerline::armnn
