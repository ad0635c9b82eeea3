#pragma once

#include "decoder/armnn/execution_messages.h"
#include "decoder/armnn/messages.h"
#include "decoder/armnn/pending.h"

#include <absl/container/flat_hash_map.h>
#include <variant>

namespace layerline::armnn {

// Files each message of either dialect under the entity that it speaks of. Messages that name a label, a class or an
// event that has not come yet wait for it here.
class MessageCollector : public MessageSink
{
public:
    explicit MessageCollector(EntityStore &store) : m_store(store), m_words(store.vocabulary.words) {}

    void beginPacket(ByteOffset offset) { m_offset = offset; }
    void endPacket(std::size_t bodyBytes);
    std::size_t waitingCount() const
    {
        return m_waitingCount + m_events.size() + m_halves.size() + m_unmarkedLinks.size();
    }
    // Stops waiting. Returns whether an event was left that belongs to nothing.
    bool giveUp();

    void take(const LabelMessage &message, Extent) override;
    void take(const EntityMessage &message, Extent) override;
    void take(const EventClassMessage &message, Extent) override;
    void take(const RelationshipMessage &message, Extent) override;
    void take(const EventMessage &message, Extent) override;
    std::size_t takeExecutions(Bytes rest, const Dialect &dialect) override;
    // Takes the beginnings of runs that it has held back the general way. Call it before looking at what is pending.
    void releaseBeginnings();

private:
    using Waiter = std::variant<EventClassMessage, RelationshipMessage>;
    struct Waiting {
        ByteOffset offset = 0;
        std::vector<Waiter> messages;
    };
    struct PartialEvent {
        ByteOffset offset = 0;
        std::optional<std::pair<Nanoseconds, TrackId>> moment;
        std::optional<Guid> entity;
        std::optional<StringId> eventClass;
    };
    struct HalfAttribute {
        Guid head{};
        StringId text{};
    };

    // Every packet but an inference's last ends in the middle of a run, which its thread's next packet completes.
    struct Beginning {
        ByteOffset offset = 0;
        std::size_t size = 0;
        std::array<std::uint8_t, ExecutionMessages::mostBytes> bytes{};
    };

    bool addMember(const ExecutionMessages &run);
    std::size_t completeBeginning(Bytes packet);
    void apply(const EventClassMessage &message);
    void apply(const RelationshipMessage &message);
    void applyUnmarked(const RelationshipMessage &message);
    void pairLabelLinks(const RelationshipMessage &message, StringId text);
    void applyPair(Guid subject, StringId key, StringId value);
    void applyExecutionLink(const RelationshipMessage &message);
    void addAttribute(Guid entity, StringId key, StringId value);
    void addLink(const RelationshipMessage &message, std::optional<LinkKind> kind);
    void addToEvent(Guid event, const PartialEvent &part);
    bool isRedeclared(Guid entity);

    // The label's text; or nothing, and then `waiter` is applied again when the label comes.
    std::optional<StringId> textOrWait(Guid label, const Waiter &waiter);
    void wake(Guid label);

    EntityStore &m_store;
    const Words &m_words;
    ByteOffset m_offset = 0;
    std::optional<std::pair<Tid, Nanoseconds>> m_lastEvent; // Of this packet.
    PendingEntity *m_lastInference = nullptr;               // Until the next round.
    ExecutionMessages m_run; // Working room: clearing a new one for each call costs more than reading it.
    std::vector<Beginning> m_beginnings;
    std::size_t m_threadIdBytes = 0; // Of those.
    bool m_isReleasing = false;
    absl::flat_hash_map<Guid, Waiting> m_waiting;
    std::size_t m_waitingCount = 0;
    std::vector<Guid> m_woken;
    absl::flat_hash_map<Guid, PartialEvent> m_events;
    absl::flat_hash_map<Guid, HalfAttribute> m_halves; // By the link's own GUID.
    absl::flat_hash_map<Guid, Guid> m_halvesByHead;
    // From a 20.02 link between a backend's entities to its tail, and its position among that one's links.
    absl::flat_hash_map<Guid, std::pair<Guid, std::size_t>> m_unmarkedLinks;
};

} // namespace layerline::armnn
