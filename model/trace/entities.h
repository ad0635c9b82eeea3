#pragma once

#include "model/base/types.h"
#include "model/storage/column.h"

#include <compare>

namespace layerline {

// Arm NN's general model, as the statements that its stream makes. Inferences, executions and the workloads that
// last for one inference are too many to keep like this: spans stand in for them, and EntityIndex joins the two.

// Each process numbers its entities by itself.
struct EntityKey {
    ProcessId process{};
    Guid guid{};

    auto operator<=>(const EntityKey &) const = default;
};

struct AttributeFact {
    EntityKey entity;
    StringId key{};
    StringId value{};
};

enum class LinkKind : std::uint8_t { Connection, Child, Execution, Data, Dependency };

struct LinkFact {
    EntityKey head;
    Guid tail{};
    Guid guid{};
    LinkKind kind = LinkKind::Child;
};

struct EventFact {
    EntityKey entity;
    Guid guid{};
    Nanoseconds time = 0;
    StringId eventClass{};
    TrackId track{};
};

template <template <typename> class Storage>
struct FactColumns {
    Storage<EntityKey> entities;
    Storage<AttributeFact> attributes;
    Storage<LinkFact> links;
    Storage<EventFact> events;

    std::size_t size() const { return entities.size() + attributes.size() + links.size() + events.size(); }
};

using Facts = FactColumns<ColumnView>;
using FactWriter = FactColumns<Column>;

} // namespace layerline
