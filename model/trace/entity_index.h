#pragma once

#include "model/trace/trace.h"

#include <stop_token>

namespace layerline {

struct EntityLink {
    LinkKind kind = LinkKind::Child;
    Guid other{};
    Guid guid{}; // Known for connections; a span does not keep the GUIDs of its links.
};

struct EntityEvent {
    Guid guid{};
    Nanoseconds time = 0;
    std::string eventClass;
    TrackId track{};
};

// A handle on an entity, whether facts or a span hold it.
struct EntityRef {
    EntityKey key;
    std::optional<SpanId> span; // The span that stands in for it, or for the execution of a one-inference workload.

    bool operator==(const EntityRef &) const = default;
};

// Empty if there is none.
std::string_view findAttribute(std::span<const Attribute> attributes, std::string_view key);

// Arm NN's general model of a snapshot: its facts, joined with the entities that spans stand in for. Building it
// sorts the facts, which are few; the spans are only read when they are asked about.
class EntityIndex
{
public:
    // If it is stopped, the index should be thrown away.
    explicit EntityIndex(TracePtr trace, const std::stop_token &stop = {});
    // For a caller that will ask what is below every entity: four bytes a span, and below() then costs only its answer.
    void indexSpans();

    const Trace &trace() const { return *m_trace; }
    // The entities among the facts that are nobody's child or execution.
    std::vector<EntityRef> roots() const;
    // Sorted by key, one for each key.
    std::vector<Attribute> attributesOf(const EntityRef &entity) const;
    std::vector<EntityEvent> eventsOf(const EntityRef &entity) const;
    // What the facts link it to, in the order of the stream.
    std::vector<EntityLink> factLinks(EntityKey entity) const;

    struct Related {
        LinkKind kind = LinkKind::Child;
        EntityRef entity;
    };
    // Its children and executions. For a network, layer or lasting workload this reads all the network's spans.
    std::vector<Related> below(const EntityRef &entity, const std::stop_token &stop = {}) const;

    // The entity that a span is, and the workload that it ran.
    std::optional<EntityRef> entityOf(SpanId span) const;
    std::optional<EntityRef> workloadOf(SpanId span) const;
    // The layer that an entity is or, as a workload, belongs to.
    std::optional<std::pair<NetworkId, LayerId>> layerOf(const EntityRef &entity) const;
    std::optional<NetworkId> networkOf(EntityKey entity) const;

private:
    struct Place {
        EntityKey key;
        NetworkId network{};
        std::optional<LayerId> layer;
        bool isWorkload = false;
        // Of a network's inferences, a workload's executions, or the executions of a layer's one-inference workloads.
        std::optional<SiteId> site;
    };

    const Place *findPlace(EntityKey entity) const;
    std::vector<SpanId> spansOf(const Place &place, const std::stop_token &stop) const;

    TracePtr m_trace;
    // Rows of the facts' columns, sorted by entity.
    std::vector<std::uint32_t> m_attributes;
    std::vector<std::uint32_t> m_links;
    std::vector<std::uint32_t> m_events;
    std::vector<Place> m_places;                    // Networks, layers and lasting workloads, sorted by key.
    std::vector<std::vector<SpanId>> m_spansOfSite; // Empty until indexSpans().
};

} // namespace layerline
