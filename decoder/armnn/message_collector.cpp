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

// Another core has just written the stream, and the processor does not look ahead across pages by itself. A prefetch
// cannot fault, so this may reach past the end.
void prefetchAfter(const std::uint8_t *run)
{
    constexpr std::uintptr_t twoPackets = 8192;
    constexpr std::uintptr_t cacheLine = 64;
    const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(run) + twoPackets;
    for (std::uintptr_t line = 0; line < ExecutionMessages::mostBytes; line += cacheLine)
        __builtin_prefetch(reinterpret_cast<const void *>(ahead + line)); // NOLINT(performance-no-int-to-ptr)
}

} // namespace

void MessageCollector::take(const LabelMessage &message, Extent)
{
    if (m_store.vocabulary.declareLabel(message.guid, message.text))
        wake(message.guid);
}

void MessageCollector::take(const EntityMessage &message, Extent)
{
    m_store.declare(message.guid, m_offset);
}

void MessageCollector::take(const EventClassMessage &message, Extent)
{
    apply(message);
}

void MessageCollector::take(const RelationshipMessage &message, Extent)
{
    m_store.coverage.markRelationship(message.guid);
    apply(message);
}

void MessageCollector::take(const EventMessage &message, Extent)
{
    if (!m_isReleasing)
        m_lastEvent = {message.thread, message.time};
    m_store.coverage.markWatched(message.guid, m_offset);
    addToEvent(message.guid, {.moment = std::pair(message.time, m_store.threadTrack(message.thread))});
}

inline bool MessageCollector::addMember(const ExecutionMessages &run)
{
    if (!m_lastInference || m_lastInference->guid != run.inference) {
        PendingEntity *inference = m_store.findPending(run.inference);
        if (!inference || inference->type != EntityType::Inference)
            return false;
        inference->lastTouched = m_store.round.number;
        inference->members.reserve(m_store.usualMemberCount);
        m_lastInference = inference;
    }
    if (m_store.hasUndeclared() && m_store.findPending(run.execution()))
        return false;
    Execution &member = m_lastInference->members.emplace_back();
    member.guid = run.execution();
    member.workload = run.workload;
    member.startEvent = run.startEvent();
    member.endEvent = run.endEvent();
    member.time = {run.time.begin, run.time.end};
    member.startTrack = member.endTrack = m_store.threadTrack(run.thread);
    member.hasWorkload = member.hasEnd = true;
    m_lastEvent = {run.thread, run.time.end};
    m_store.coverage.markExecution(run.guids, m_offset);
    return true;
}

std::size_t MessageCollector::completeBeginning(Bytes packet)
{
    for (auto beginning = m_beginnings.begin(); beginning != m_beginnings.end(); ++beginning) {
        const std::size_t added = std::min(packet.size(), beginning->bytes.size() - beginning->size);
        std::copy_n(packet.begin(), added, &beginning->bytes[beginning->size]);
        if (m_run.read(Bytes(beginning->bytes).first(beginning->size + added), m_threadIdBytes,
                       m_store.vocabulary.executionGuids()) &&
            addMember(m_run)) {
            const std::size_t taken = m_run.bytes - beginning->size;
            m_beginnings.erase(beginning);
            return taken;
        }
    }
    return 0;
}

std::size_t MessageCollector::takeExecutions(Bytes rest, const Dialect &dialect)
{
    constexpr std::size_t mostBeginnings = 16;
    if (m_isReleasing)
        return 0;
    if (m_threadIdBytes != dialect.threadIdBytes || m_beginnings.size() == mostBeginnings) {
        releaseBeginnings();
        m_threadIdBytes = dialect.threadIdBytes;
    }
    const Vocabulary::ExecutionGuids &known = m_store.vocabulary.executionGuids();
    std::size_t taken = rest[0] == raw(MessageKind::Entity) ? 0 : completeBeginning(rest);
    while (m_run.read(rest.subspan(taken), m_threadIdBytes, known) && addMember(m_run)) {
        prefetchAfter(rest.data() + taken);
        taken += m_run.bytes;
    }
    if (!ExecutionMessages::isBeginning(rest.subspan(taken), m_threadIdBytes, known))
        return taken;
    if (const auto event = ExecutionMessages::lastEventOf(rest.subspan(taken), m_threadIdBytes))
        m_lastEvent = event;
    Beginning &beginning = m_beginnings.emplace_back();
    beginning.offset = m_offset;
    beginning.size = rest.size() - taken;
    std::copy_n(rest.data() + taken, beginning.size, beginning.bytes.data());
    return rest.size();
}

// A thread passes its 4 KB buffer to the sending thread when the next message does not fit. That wakes the other, and
// takes from tens of microseconds to milliseconds.
void MessageCollector::endPacket(std::size_t bodyBytes)
{
    constexpr std::size_t room = 4096 - 8;
    if (const auto event = std::exchange(m_lastEvent, std::nullopt);
        event && bodyBytes <= room && bodyBytes + ExecutionMessages::linkBytes >= room)
        m_store.builder.noteHandOver(m_store.threadTrack(event->first), event->second);
}

void MessageCollector::releaseBeginnings()
{
    static const std::vector<Dialect> dialects = Dialect::released(std::endian::native);
    const ByteOffset offset = m_offset;
    m_isReleasing = true;
    for (const Beginning &beginning : m_beginnings) {
        m_offset = beginning.offset;
        parseMessages(Bytes(beginning.bytes).first(beginning.size),
                      *std::ranges::find(dialects, m_threadIdBytes, &Dialect::threadIdBytes), *this);
    }
    m_isReleasing = false;
    m_beginnings.clear();
    m_offset = offset;
    m_lastInference = nullptr;
}

void MessageCollector::apply(const EventClassMessage &message)
{
    const std::optional<StringId> name = message.name ? textOrWait(*message.name, message) : std::nullopt;
    if ((name || !message.name) && m_store.vocabulary.declareClass(message.guid, name))
        wake(message.guid);
}

void MessageCollector::apply(const RelationshipMessage &message)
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

void MessageCollector::applyUnmarked(const RelationshipMessage &message)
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

void MessageCollector::addToEvent(Guid guid, const PartialEvent &part)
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
    if (!text) {
        m_waiting.try_emplace(label, Waiting{.offset = m_offset}).first->second.messages.push_back(waiter);
        ++m_waitingCount;
    }
    return text;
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
