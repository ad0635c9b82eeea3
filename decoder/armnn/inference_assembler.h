#pragma once

#include "decoder/armnn/network_assembler.h"
#include <absl/container/flat_hash_map.h>

namespace layerline::armnn {

// Commits inferences and their workload executions as spans, an inference at a time and in order of their starts.
class InferenceAssembler
{
public:
    InferenceAssembler(EntityStore &store, NetworkAssembler &networks, CustomAssembler &custom)
        : m_store(store), m_networkAssembler(networks), m_custom(custom), m_words(store.vocabulary.words)
    {
    }

    void commit();
    bool hasInferences() const { return !m_inferenceSites.empty(); }
    // Whether the last thing that some thread did was left unfinished, as when the capture is cut short.
    bool endsMidway() const { return m_endsMidway; }
    // Whether an inference or execution was declared and never began, which a cut explains as well as a loss does.
    bool hasEventlessRun() const { return m_hasEventlessRun; }

private:
    struct LastingWorkload {
        SiteId site{};
        std::optional<NetworkId> network;
    };

    void commitExecution(PendingEntity &entity);
    void commitInferences();
    bool isResolved(PendingEntity &inference);
    bool awaitsWork(const PendingEntity &inference, NetworkId network);
    void commitInference(PendingEntity &entity);

    // Adds them up to the first that needs more care, and returns how many that is.
    std::size_t addUsualMembers(NetworkId network, const Execution &inference, std::span<const Execution> members);
    // `limit` is where an unfinished execution is drawn to. Returns false if it ends before it starts.
    bool addExecution(const Execution &execution, Nanoseconds limit, ByteOffset offset);
    SpanId addSpan(const Execution &run, SiteId site, Nanoseconds limit, bool hasOwnWorkload = false);
    void reportUnfinished(const Execution &run, ByteOffset offset);
    SiteId inferenceSite(std::optional<NetworkId> network);
    // Removes from the entity what its span now stands in for, and commits the rest.
    void commitRest(PendingEntity &entity, const Execution &run, std::initializer_list<const Link *> links);
    std::optional<NetworkId> networkOf(const PendingEntity &inference);
    std::optional<Execution> lifeOf(const PendingEntity &entity) const;

    EntityStore &m_store;
    NetworkAssembler &m_networkAssembler;
    CustomAssembler &m_custom;
    const Words &m_words;
    absl::flat_hash_map<std::optional<NetworkId>, SiteId> m_inferenceSites;
    GuidCache<LastingWorkload> m_lastingWorkloads;
    std::optional<SiteId> m_unknownWorkloadSite;
    absl::flat_hash_map<TrackId, Nanoseconds> m_latestStart;
    absl::flat_hash_map<NetworkId, std::size_t> m_asynchronousSizes; // The executions in the last such inference.
    bool m_endsMidway = false;
    bool m_hasEventlessRun = false;
};

} // namespace layerline::armnn
