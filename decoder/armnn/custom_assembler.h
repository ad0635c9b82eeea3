#pragma once

#include "decoder/armnn/pending.h"

#include <absl/container/flat_hash_map.h>
#include <deque>

namespace layerline::armnn {

// Commits what has no typed place in the trace: a backend's own entities, and whatever else is said of Arm NN's. All
// of it becomes facts; a life is also drawn as a span, and any other event as an instant.
class CustomAssembler
{
public:
    explicit CustomAssembler(EntityStore &store) : m_store(store), m_words(store.vocabulary.words) {}

    // Commits those of the pending entities that are its own and ready.
    void commitReady();
    void commit(PendingEntity &entity);

private:
    bool isReady(const PendingEntity &entity);
    void noteEnded(Guid entity);
    Site describe(const PendingEntity &entity);
    void drawEvents(PendingEntity &entity, const Site &site);
    void draw(Guid entity, const Site &site, const Event &start, Nanoseconds end, SpanState state);

    EntityStore &m_store;
    const Words &m_words;
    using SiteKey = std::tuple<StringId, StringId, std::optional<NetworkId>, std::optional<LayerId>>;
    absl::flat_hash_map<SiteKey, SiteId> m_sites;
    std::deque<Guid> m_ended; // The last entities whose life is over. Earlier ones are forgotten.
};

} // namespace layerline::armnn
