#pragma once

#include "decoder/armnn/custom_assembler.h"
#include <absl/container/flat_hash_map.h>

namespace layerline::armnn {

// Commits the entities that make up a network: itself, its layers and their workloads.
class NetworkAssembler
{
public:
    NetworkAssembler(EntityStore &store, CustomAssembler &custom)
        : m_store(store), m_custom(custom), m_words(store.vocabulary.words)
    {
    }

    // With `reportsAreOver`, no late activation is still in the middle of describing a network.
    void commit(bool reportsAreOver);
    // An execution has used a workload that was made for one inference, which lets go of the one before it.
    void retire(Guid workload);

private:
    struct LayerState {
        bool hasConsumers = false;
        bool hasWorkload = false;
        std::optional<SiteId> passingSite; // Shared by all its workloads that last one inference.
        std::optional<Guid> lastPassingWorkload;
    };
    struct NetworkState {
        Guid firstGuid{};
        Guid lastGuid{};
        std::optional<std::uint64_t> firstInferenceOrder;
        std::vector<LayerState> layers;
    };
    struct LayerRef {
        NetworkId network{};
        LayerId layer{};
    };

    void commitNetwork(PendingEntity &entity);
    void addLayer(PendingEntity &entity);
    void commitLayer(PendingEntity &entity);
    void noteInference(const PendingEntity &entity);
    void commitWorkloads(std::span<PendingEntity *const> siblings, LayerRef firstOwner, bool reportsAreOver);
    void commitLateReport(std::span<PendingEntity *const> workloads, NetworkId network);
    void commitWorkload(PendingEntity &entity, std::optional<LayerRef> owner);

    void takeBackend(LayerRef owner, std::string_view backend);
    std::optional<LayerRef> findLayer(Guid guid);
    std::vector<Link> ownersOf(const PendingEntity &workload);
    LayerState &stateOf(LayerRef layer) { return m_networks[layer.network].layers[raw(layer.layer)]; }

    EntityStore &m_store;
    CustomAssembler &m_custom;
    const Words &m_words;
    absl::flat_hash_map<NetworkId, NetworkState> m_networks;
};

} // namespace layerline::armnn
