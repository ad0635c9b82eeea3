#pragma once

#include "decoder/armnn/digest.h"
#include "decoder/armnn/messages.h"
#include "decoder/armnn/pending.h"

#include <absl/container/flat_hash_map.h>
#include <variant>

namespace layerline::armnn {

// Files each message of either dialect under the entity that it speaks of. Messages that name a label, a class or an
// event that has not come yet wait for it here.
class MessageCollector
{
public:
    explicit MessageCollector(EntityStore &store) : m_store(store), m_words(store.vocabulary.words) {}

    std::size_t waitingCount() const
    {
        return m_waitingCount + m_events.size() + m_halves.size() + m_unmarkedLinks.size();
    }
    // Stops waiting. Returns whether an event was left that belongs to nothing.
    bool giveUp();

    void take(Digest::Position position) { m_offset = position.offset; }
    void take(const LabelMessage &label);
    void take(const EntityMessage &message);
    void take(const EventClassMessage &message);
    void take(const RelationshipMessage &message);
    void take(const EventMessage &message);

    void take(const Digest::Runs &common, std::span<const Digest::Run> runs, const ExecutionWords &words);
    void take(const ExecutionMessages &run, const ExecutionWords &words);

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

    // The inference that runs with these words can join at once, if there is one.
    PendingEntity *inferenceFor(Guid guid, const ExecutionWords &words);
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
    void wait(Guid label, const Waiter &waiter);
    void wake(Guid label);

    EntityStore &m_store;
    const Words &m_words;
    ByteOffset m_offset = 0;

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
