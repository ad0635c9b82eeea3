#include "decoder/armnn/message_collector.h"

namespace layerline::armnn {
namespace {

// Hash order differs from run to run, and results must not.
template <typename Map>
auto inOrder(const Map &map)
{
    std::vector<std::pair<Guid, typename Map::mapped_type>> items(map.begin(), map.end());
    std::ranges::sort(items, {}, [](const auto &item) { return item.first; });
    return items;
}

[[gnu::flatten]] inline void addMember(std::vector<Execution> &members, const Digest::Run &run, Guid startEvent,
                                       TrackId track)
{
    Execution &member = members.emplace_back();
    member.guid = run.execution;
    member.workload = run.workload;
    member.startEvent = startEvent;
    member.endEvent = run.endEvent;
    member.time = run.time;
    member.startTrack = member.endTrack = track;
    member.hasWorkload = member.hasEnd = true;
}

} // namespace

void MessageCollector::take(const LabelMessage &label)
{
    if (m_store.vocabulary.declareLabel(label.guid, label.text))
        wake(label.guid);
}

void MessageCollector::take(const EntityMessage &message)
{
    m_store.declare(message.guid, m_offset);
}

void MessageCollector::take(const EventClassMessage &message)
{
    apply(message);
}

void MessageCollector::take(const RelationshipMessage &message)
{
    m_store.coverage.markRelationship(message.guid);
    apply(message);
}

void MessageCollector::take(const EventMessage &message)
{

    m_store.coverage.markWatched(message.guid, m_offset);
    addToEvent(message.guid, {.moment = std::pair(message.time, m_store.threadTrack(message.thread))});
}

PendingEntity *MessageCollector::inferenceFor(Guid guid, const ExecutionWords &words)
{
    PendingEntity *inference = m_store.findPending(guid);
    if (!inference || inference->type != EntityType::Inference || words != m_store.vocabulary.executionWords())
        return nullptr;
    inference->lastTouched = m_store.round.number;
    inference->members.reserve(m_store.usualMemberCount);
    return inference;
}

void MessageCollector::take(const ExecutionMessages &run, const ExecutionWords &words)
{
    PendingEntity *inference = m_store.findPending(run.execution()) ? nullptr : inferenceFor(run.inference, words);
    if (!inference)
        return run.forEachMessage(words, [this](const auto &message) { take(message); });
    addMember(inference->members, {run.execution(), run.endEvent(), run.workload, run.time}, run.startEvent(),
              m_store.threadTrack(run.thread));
    run.forEachMessage(words, [this]<typename Message>(const Message &message) {
        if constexpr (std::is_same_v<Message, RelationshipMessage>)
            m_store.coverage.markRelationship(message.guid);
        else
            m_store.coverage.markWatched(message.guid, m_offset);
    });
}

void MessageCollector::take(const Digest::Runs &common, std::span<const Digest::Run> runs, const ExecutionWords &words)
{
    const auto wasNamed = [&](const Digest::Run &run) { return m_store.findPending(run.execution) != nullptr; };
    PendingEntity *inference = m_store.hasUndeclared() && std::ranges::any_of(runs, wasNamed)
                                   ? nullptr
                                   : inferenceFor(common.inference, words);
    if (!inference) {
        for (const Digest::Run &run : runs)
            take({ExecutionMessages::usualGuids(run.execution, run.endEvent), common.inference, run.workload, run.time,
                  common.thread},
                 words);
        return;
    }
    const TrackId track = m_store.threadTrack(common.thread);
    for (const Digest::Run &run : runs)
        addMember(inference->members, run, run.startEvent(), track);
    m_store.coverage.markExecutions(runs, m_offset);
}

void MessageCollector::apply(const EventClassMessage &message)
{
    const std::optional<StringId> name = message.name ? textOrWait(*message.name, message) : std::nullopt;
    if ((name || !message.name) && m_store.vocabulary.declareClass(message.guid, name))
        wake(message.guid);
}

[[gnu::flatten]] void MessageCollector::apply(const RelationshipMessage &message)
{
    if (!message.attribute) {
        applyUnmarked(message);
        return;
    }
    if (message.type == RelationshipType::Execution) {
        applyExecutionLink(message);
        return;
    }
    const auto attribute = message.attribute == Guid{0} ? StringId::Empty : textOrWait(*message.attribute, message);
    if (!attribute)
        return;
    if (message.type == RelationshipType::Label) {
        if (const auto value = textOrWait(message.tail, message))
            addAttribute(message.head, *attribute, *value);
    } else if (message.type == RelationshipType::Data) {
        addLink(message, LinkKind::Data);
    } else {
        addLink(message, attribute == m_words.connection    ? LinkKind::Connection
                         : attribute == m_words.executionOf ? LinkKind::Execution
                                                            : LinkKind::Child);
    }
}

void MessageCollector::applyExecutionLink(const RelationshipMessage &message)
{
    if (message.attribute == Guid{0} && m_store.typeOf(message.tail) != EntityType::Unknown) {
        addLink(message, LinkKind::Dependency);
        return;
    }
    const auto eventClass =
        message.attribute == Guid{0} ? m_store.builder.intern("event") : textOrWait(*message.attribute, message);
    if (eventClass)
        addToEvent(message.tail, {.entity = message.head, .eventClass = eventClass});
}

[[gnu::noinline]] void MessageCollector::applyUnmarked(const RelationshipMessage &message)
{
    switch (message.type) {
    case RelationshipType::Retention:
        addLink(message, std::nullopt);
        if (const PendingEntity *tail = m_store.findPending(message.tail);
            tail && (tail->type == EntityType::Other || tail->type == EntityType::Unknown))
            m_unmarkedLinks[message.guid] = {message.tail, tail->links.size() - 1};
        return;
    case RelationshipType::Execution:
        addToEvent(message.tail, {.entity = message.head});
        return;
    case RelationshipType::Data:
        if (m_store.typeOf(message.tail) != EntityType::Unknown)
            addLink(message, LinkKind::Data);
        else if (const auto eventClass = textOrWait(message.tail, message))
            addToEvent(message.head, {.eventClass = eventClass});
        return;
    case RelationshipType::Label:
        if (const auto text = textOrWait(message.tail, message))
            pairLabelLinks(message, *text);
        return;
    }
}

// In 20.02 one link gives an entity a value, and a second gives that link its key. Either may be ready first.
void MessageCollector::pairLabelLinks(const RelationshipMessage &message, StringId text)
{
    if (const auto first = m_halves.extract(message.head)) {
        m_halvesByHead.erase(first.mapped().head);
        applyPair(first.mapped().head, text, first.mapped().text);
    } else if (const auto second = m_halvesByHead.extract(message.guid)) {
        if (const auto half = m_halves.extract(second.mapped()))
            applyPair(message.head, half.mapped().text, text);
    } else {
        m_halves[message.guid] = {message.head, text};
        m_halvesByHead[message.head] = message.guid;
    }
}

void MessageCollector::applyPair(Guid subject, StringId key, StringId value)
{
    if (key != m_words.type || value != m_words.connection) {
        addAttribute(subject, key, value);
        return;
    }
    // The subject is a link. Between layers the types of its ends already say what it is.
    const auto link = m_unmarkedLinks.extract(subject);
    if (!link)
        return;
    const auto [tail, position] = link.mapped();
    if (PendingEntity *entity = m_store.findPending(tail);
        entity && position < entity->links.size() && entity->links[position].guid == subject)
        entity->links[position].kind = LinkKind::Connection;
}

void MessageCollector::addAttribute(Guid entity, StringId key, StringId value)
{
    if (!isRedeclared(entity))
        m_store.setAttribute(m_store.touch(entity, m_offset), key, value);
}

void MessageCollector::addLink(const RelationshipMessage &message, std::optional<LinkKind> kind)
{
    if (!isRedeclared(message.tail))
        m_store.touch(message.tail, m_offset).links.push_back({message.head, message.guid, kind});
}

bool MessageCollector::isRedeclared(Guid entity)
{
    const KnownEntity *known = m_store.findKnown(entity);
    return known && known->isRedeclared;
}

[[gnu::noinline]] void MessageCollector::addToEvent(Guid guid, const PartialEvent &part)
{
    const auto slot = m_events.try_emplace(guid, PartialEvent{.offset = m_offset}).first;
    PartialEvent &event = slot->second;
    event.moment = part.moment ? part.moment : event.moment;
    event.entity = part.entity ? part.entity : event.entity;
    event.eventClass = part.eventClass ? part.eventClass : event.eventClass;
    if (!event.moment || !event.entity || !event.eventClass)
        return;
    m_store.touch(*event.entity, m_offset)
        .events.push_back({guid, event.moment->first, event.moment->second, *event.eventClass});
    m_events.erase(slot);
}

std::optional<StringId> MessageCollector::textOrWait(Guid label, const Waiter &waiter)
{
    const std::optional<StringId> text = m_store.vocabulary.find(label);
    if (!text) [[unlikely]]
        wait(label, waiter);
    return text;
}

[[gnu::noinline]] void MessageCollector::wait(Guid label, const Waiter &waiter)
{
    m_waiting.try_emplace(label, Waiting{.offset = m_offset}).first->second.messages.push_back(waiter);
    ++m_waitingCount;
}

void MessageCollector::wake(Guid label)
{
    // Waking a class wakes its own waiters; a queue keeps a long chain of those off the stack.
    m_woken.push_back(label);
    if (m_woken.size() > 1)
        return;
    for (std::size_t next = 0; next < m_woken.size(); ++next) { // NOLINT(modernize-loop-convert): it grows.
        const auto waiting = m_waiting.extract(m_woken[next]);
        if (!waiting)
            continue;
        m_waitingCount -= waiting.mapped().messages.size();
        for (const Waiter &waiter : waiting.mapped().messages)
            std::visit([&](const auto &message) { apply(message); }, waiter);
    }
    m_woken.clear();
}

bool MessageCollector::giveUp()
{
    while (!m_waiting.empty()) {
        for (const auto &[label, waiting] : inOrder(m_waiting)) {
            if (!m_store.vocabulary.find(label)) {
                m_store.reportDangling(waiting.offset);
                m_store.vocabulary.inventLabel(label);
            }
            wake(label);
        }
    }
    for (const auto &[guid, half] : inOrder(m_halves))
        addAttribute(half.head, StringId::Empty, half.text);
    m_halves.clear();
    m_halvesByHead.clear();
    m_unmarkedLinks.clear();

    bool hasStrayEvent = false;
    for (const auto &[guid, event] : inOrder(m_events)) {
        if (event.moment)
            hasStrayEvent = true;
        else if (event.entity && m_store.wasDeclared(guid))
            m_store.touch(guid, event.offset).links.push_back({*event.entity, guid, LinkKind::Dependency});
        else
            m_store.reportDangling(event.offset);
    }
    m_events.clear();
    return hasStrayEvent;
}

} // namespace layerline::armnn
