#pragma once

#include "decoder/armnn/guid_coverage.h"
#include "decoder/armnn/vocabulary.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

namespace layerline::armnn {

enum class EntityType : std::uint8_t { Unknown, Network, Layer, Workload, Inference, Execution, Other };

struct Event {
    Guid guid{};
    Nanoseconds time = 0;
    TrackId track{};
    StringId eventClass{};
};

// A link as its tail holds it.
struct Link {
    Guid head{};
    Guid guid{};
    std::optional<LinkKind> kind; // 20.02 leaves it to the types of the two ends.
};

// The life of an inference or of a workload execution. Flat, since one is made for nearly every 260 bytes of a stream.
struct Execution {
    Guid guid{};
    Guid workload{};
    Guid startEvent{};
    Guid endEvent{};
    TimeRange time;
    TrackId startTrack{};
    TrackId endTrack{};
    SiteId site{};
    bool hasWorkload = false;
    bool hasEnd = false;
    bool hasSite = false; // Its workload is a lasting one of its inference's network.

    bool hasOwnEnd = true; // Otherwise `time.end` is not the time of `endEvent`.

    bool isBackwards() const { return hasEnd && time.end < time.begin; }
};

template <typename Item, std::size_t Capacity, typename Predicate>
void eraseIf(absl::InlinedVector<Item, Capacity> &items, Predicate predicate)
{
    items.erase(std::remove_if(items.begin(), items.end(), predicate), items.end());
}

// What the stream has said of one entity and the trace has not yet been told.
struct PendingEntity {
    Guid guid{};
    EntityType type = EntityType::Unknown;
    StringId typeName{};
    StringId name{};
    bool isDeclared = false;
    bool isCommitted = false;
    std::uint64_t order = 0; // Of its first declaration.
    ByteOffset offset = 0;
    std::uint64_t lastTouched = 0; // A round's number, as is the next.
    std::optional<std::uint64_t> lastAwaitedMember;
    absl::InlinedVector<std::pair<StringId, StringId>, 2> attributes;
    absl::InlinedVector<Link, 2> links;
    absl::InlinedVector<Event, 2> events;
    std::vector<Execution> members;

    const Event *findEvent(StringId eventClass) const;
    std::optional<StringId> findAttribute(StringId key) const;
};

// What is remembered of a committed entity that others may yet refer to. Inferences and executions are not.
struct KnownEntity {
    EntityType type = EntityType::Unknown;
    bool isRedeclared = false; // A second activation repeats the structure, which adds nothing.
    bool lastsOneInference = false;
    StringId typeName{};
    StringId name{};
    std::optional<NetworkId> network;
    std::optional<LayerId> layer;
    std::optional<SiteId> site; // A workload's.
};

// Messages only add to pending entities. Every so often a round commits those that are ready into the trace, so the
// order of the messages within that window makes no difference.
struct Round {
    enum class Kind : std::uint8_t {
        Routine, // Leaves alone what was touched since the last round.
        Live,    // Commits all that is complete.
        Final,   // Commits everything, complete or not.
    };
    static constexpr std::uint64_t patience = 16;

    Kind kind = Kind::Routine;
    std::uint64_t number = 0;
    std::uint64_t abandonBefore = 0; // Set when too much is pending: what was last touched earlier must go.

    bool isQuiet(const PendingEntity &entity) const { return kind != Kind::Routine || entity.lastTouched < number; }
    bool isLastChance(const PendingEntity &entity) const
    {
        return kind == Kind::Final || entity.lastTouched < abandonBefore;
    }
    bool isOverdue(const PendingEntity &entity) const
    {
        return isLastChance(entity) || entity.lastTouched + patience < number;
    }
};

// The entities of one process, and the way from them to the trace's facts.
class EntityStore
{
public:
    explicit EntityStore(TraceBuilder &traceBuilder) : builder(traceBuilder) {}

    TraceBuilder &builder;
    const ProcessId process = builder.addProcess({});
    Vocabulary vocabulary{builder};
    GuidCoverage coverage;
    Round round;
    std::size_t usualMemberCount = 0; // Room is made for this many at once.

    PendingEntity &touch(Guid guid, ByteOffset offset);
    void declare(Guid guid, ByteOffset offset);
    void setAttribute(PendingEntity &entity, StringId key, StringId value);
    PendingEntity *findPending(Guid guid) { return findIn(m_pending, guid); }
    // False only if nothing pending was named before it was declared.
    bool hasUndeclared() const { return m_undeclared > 0; }
    // In the order they were first named.
    const std::vector<PendingEntity *> &pending() const { return m_queue; }
    void sweepCommitted();

    KnownEntity *findKnown(Guid guid) { return findIn(m_known, guid); }
    KnownEntity &remember(const PendingEntity &entity);
    void forget(Guid guid) { m_known.erase(guid); }
    EntityType typeOf(Guid guid);
    bool wasDeclared(Guid guid);
    LinkKind kindOf(const Link &link, const PendingEntity &tail);
    const Link *findLink(const PendingEntity &tail, LinkKind kind);

    TrackId threadTrack(Tid thread)
    {
        if (!m_lastThread || m_lastThread->first != thread) [[unlikely]]
            m_lastThread.emplace(thread, findOrAddTrack(thread));
        return m_lastThread->second;
    }
    // A track beside a thread's own, for a backend's entities of one type.
    TrackId sideTrack(TrackId threadTrack, StringId purpose);

    // Writes all that the entity still holds as facts, and marks it committed.
    void commitAsFacts(PendingEntity &entity);
    void reportDangling(ByteOffset offset);
    void reportEndBeforeStart(ByteOffset offset);

private:
    PendingEntity &findOrAddPending(Guid guid, ByteOffset offset);
    TrackId findOrAddTrack(Tid thread);

    absl::node_hash_map<Guid, PendingEntity> m_pending;
    std::vector<PendingEntity *> m_queue;
    PendingEntity *m_lastTouched = nullptr;
    absl::flat_hash_map<Guid, KnownEntity> m_known;
    std::uint64_t m_declarations = 0;
    std::size_t m_undeclared = 0;
    absl::flat_hash_map<Tid, TrackId> m_threadTracks;
    std::optional<std::pair<Tid, TrackId>> m_lastThread;
    absl::flat_hash_map<std::pair<TrackId, StringId>, TrackId> m_sideTracks;
};

} // namespace layerline::armnn
