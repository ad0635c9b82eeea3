#include "decoder/armnn/network_assembler.h"

#include "decoder/armnn/layer_facts.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <map>

namespace layerline::armnn {
namespace {

void sortByDeclaration(std::vector<PendingEntity *> &entities)
{
    std::ranges::stable_sort(entities, {}, &PendingEntity::order);
}

} // namespace

void NetworkAssembler::commit(bool reportsAreOver)
{
    const Round &round = m_store.round;
    std::vector<PendingEntity *> networks;
    std::vector<PendingEntity *> layers;
    std::vector<PendingEntity *> workloads;
    for (PendingEntity *entity : m_store.pending()) {
        if (entity->type == EntityType::Network)
            networks.push_back(entity);
        else if (entity->type == EntityType::Layer)
            layers.push_back(entity);
        else if (entity->type == EntityType::Workload)
            workloads.push_back(entity);
    }
    for (auto *entities : {&networks, &layers, &workloads})
        sortByDeclaration(*entities);

    for (PendingEntity *entity : networks)
        commitNetwork(*entity);
    for (PendingEntity *entity : layers)
        addLayer(*entity);
    for (PendingEntity *entity : layers)
        commitLayer(*entity);
    for (const PendingEntity *entity : m_store.pending()) {
        if (entity->type == EntityType::Inference)
            noteInference(*entity);
    }

    std::map<std::pair<NetworkId, LayerId>, std::vector<PendingEntity *>> byFirstOwner;
    for (PendingEntity *entity : workloads) {
        const Link *link = m_store.findLink(*entity, LinkKind::Child);
        const auto owner = link ? findLayer(link->head) : std::nullopt;
        if (m_store.findKnown(entity->guid))
            m_custom.commit(*entity);
        else if (owner && (entity->findAttribute(m_words.backendId) || round.isOverdue(*entity)))
            byFirstOwner[{owner->network, owner->layer}].push_back(entity);
        else if (round.isOverdue(*entity))
            commitWorkload(*entity, std::nullopt);
    }
    for (const auto &[owner, siblings] : byFirstOwner)
        commitWorkloads(siblings, {owner.first, owner.second}, reportsAreOver);
}

void NetworkAssembler::commitNetwork(PendingEntity &entity)
{
    KnownEntity &known = m_store.remember(entity);
    if (!known.network) {
        known.network = m_store.builder.addNetwork(describeNetwork(m_store.process, entity.guid));
        m_networks[*known.network] = {.firstGuid = entity.guid, .lastGuid = entity.guid};
    }
    NetworkInfo &info = m_store.builder.edit(*known.network);
    info.name = m_store.builder.text(entity.name);
    const auto isLife = [&](const Event &event) {
        if (event.eventClass != m_words.startOfLife && event.eventClass != m_words.endOfLife)
            return false;
        if (event.eventClass == m_words.startOfLife && info.loadedAt) {
            m_store.builder.problems().report("joined-captures", entity.offset,
                                              "A network is loaded a second time under the same GUID, as when two "
                                              "captures with the same process id are joined. "
                                              "From here on their layers are mixed up. Open them one at a time.");
        }
        (event.eventClass == m_words.startOfLife ? info.loadedAt : info.unloadedAt) = event.time;
        m_store.builder.addFact(
            EventFact{{m_store.process, entity.guid}, event.guid, event.time, event.eventClass, event.track});
        return true;
    };
    eraseIf(entity.events, isLife);
    if (info.loadedAt && info.unloadedAt && *info.unloadedAt < *info.loadedAt) {
        m_store.reportEndBeforeStart(entity.offset);
        info.unloadedAt.reset();
    }
    // The metadata has the pid too, unless it was damaged.
    Process &process = m_store.builder.edit(m_store.process);
    if (const auto pid = entity.findAttribute(m_words.processId); pid && !process.pid) {
        if (std::int64_t number = 0; absl::SimpleAtoi(std::string(m_store.builder.text(*pid)), &number))
            process.pid = Pid{number};
    }
    m_custom.commit(entity);
}

void NetworkAssembler::addLayer(PendingEntity &entity)
{
    if (m_store.findKnown(entity.guid))
        return;
    for (const Link &link : entity.links) {
        const KnownEntity *parent = m_store.findKnown(link.head);
        if (!parent || parent->type != EntityType::Network || m_store.kindOf(link, entity) != LinkKind::Child)
            continue;
        const NetworkId network = *parent->network;
        KnownEntity &known = m_store.remember(entity);
        known.network = network;
        known.layer = m_store.builder.addLayer(network, {.name = "<Unnamed>", .guid = entity.guid, .isNamed = false});

        NetworkState &state = m_networks[network];
        state.layers.emplace_back();
        state.firstGuid = std::min(state.firstGuid, entity.guid);
        state.lastGuid = std::max(state.lastGuid, entity.guid);
        m_store.coverage.excuseBuilding(state.firstGuid, state.lastGuid, state.layers.size());
        return;
    }
}

void NetworkAssembler::commitLayer(PendingEntity &entity)
{
    const std::optional<LayerRef> self = findLayer(entity.guid);
    std::vector<LayerId> inputs;
    bool isComplete = self.has_value();
    for (const Link &link : entity.links) {
        if (m_store.kindOf(link, entity) != LinkKind::Connection && link.kind)
            continue;
        const std::optional<LayerRef> producer = findLayer(link.head);
        if (self && producer && producer->network == self->network) {
            inputs.push_back(producer->layer);
            stateOf(*producer).hasConsumers = true;
        } else if (const EntityType type = m_store.typeOf(link.head);
                   type == EntityType::Unknown || type == EntityType::Layer) {
            isComplete = false;
        }
    }
    if (!isComplete && !m_store.round.isOverdue(entity))
        return;
    if (self) {
        Layer &layer = m_store.builder.edit(self->network, self->layer);
        layer.inputs.insert(layer.inputs.end(), inputs.begin(), inputs.end());
        for (const auto &[key, value] : entity.attributes) {
            if (key == m_words.name)
                setName(layer, m_store.builder.text(entity.name));
            else if (key != m_words.type)
                layer.attributes.push_back(
                    {std::string(m_store.builder.text(key)), std::string(m_store.builder.text(value))});
        }
        m_store.remember(entity);
    }
    m_custom.commit(entity);
}

void NetworkAssembler::noteInference(const PendingEntity &entity)
{
    const Link *link = m_store.findLink(entity, LinkKind::Execution);
    const KnownEntity *network = link ? m_store.findKnown(link->head) : nullptr;
    if (!network || network->type != EntityType::Network || !entity.isDeclared)
        return;
    std::optional<std::uint64_t> &first = m_networks[*network->network].firstInferenceOrder;
    first = std::min(first.value_or(entity.order), entity.order);
}

void NetworkAssembler::commitWorkloads(std::span<PendingEntity *const> siblings, LayerRef firstOwner,
                                       bool reportsAreOver)
{
    const NetworkState &state = m_networks[firstOwner.network];
    const bool mayBeLate = !m_store.builder.edit(firstOwner.network).loadedAt;
    // No inference is reported before the report of its network is over.
    if (mayBeLate && !state.firstInferenceOrder && !reportsAreOver && !m_store.round.isLastChance(*siblings.front()))
        return;

    const auto isShared = [&](const PendingEntity *workload) { return ownersOf(*workload).size() > 1; };
    // A report cut off within its first layer shares nothing yet, but lists workloads back to back under that layer.
    const bool isCutAtFirstLayer = mayBeLate && siblings.size() > 1 && siblings[1]->order == siblings[0]->order + 1 &&
                                   raw(firstOwner.layer) + 1 == state.layers.size();
    if (isCutAtFirstLayer || std::ranges::any_of(siblings, isShared)) {
        commitLateReport(siblings, firstOwner.network);
        return;
    }
    for (PendingEntity *workload : siblings)
        commitWorkload(*workload, firstOwner);
}

// A late activation gives every layer all the workloads, in execution order, labelling each with that layer's backend.
// The k-th layer owns the k-th workload.
void NetworkAssembler::commitLateReport(std::span<PendingEntity *const> workloads, NetworkId network)
{
    const std::size_t layerCount = ownersOf(*workloads.front()).size();
    const bool countsAgree = std::ranges::all_of(
        workloads, [&](const PendingEntity *workload) { return ownersOf(*workload).size() == workloads.size(); });
    if (!countsAgree) {
        m_store.builder.problems().report(
            "ambiguous-workloads", workloads.front()->offset,
            fmt::format("The timeline was switched on after network {} was loaded, and Arm NN's report of it lists {} "
                        "workloads under {} layers, so their time cannot be given to layers. Switch the timeline on "
                        "before loading the network.",
                        raw(network) + 1, workloads.size(), layerCount));
    }
    for (std::size_t index = 0; index < workloads.size(); ++index) {
        PendingEntity &workload = *workloads[index];
        const std::vector<Link> owners = ownersOf(workload);
        std::vector<StringId> backends;
        for (const auto &[key, value] : workload.attributes) {
            if (key == m_words.backendId)
                backends.push_back(value);
        }
        const auto isRepeated = [&](const auto &attribute) {
            return attribute.first == m_words.backendId || attribute.first == m_words.type;
        };
        eraseIf(workload.attributes, isRepeated);
        workload.attributes.emplace_back(m_words.type, m_words.workload);
        workload.links.clear();
        if (countsAgree) {
            workload.links.push_back(owners[index]);
            if (!backends.empty())
                workload.attributes.emplace_back(m_words.backendId, backends[std::min(index, backends.size() - 1)]);
        }
        commitWorkload(workload, countsAgree ? findLayer(owners[index].head) : std::nullopt);
    }
}

void NetworkAssembler::commitWorkload(PendingEntity &entity, std::optional<LayerRef> owner)
{
    TraceBuilder &builder = m_store.builder;
    const std::optional<StringId> backend = entity.findAttribute(m_words.backendId);
    Site site{.category = backend.value_or(StringId::Empty), .role = SiteRole::Execution, .workload = entity.guid};
    KnownEntity &known = m_store.remember(entity);
    if (!owner) {
        site.name = builder.intern(fmt::format("Workload {}", raw(entity.guid)));
        known.site = builder.addSite(site);
        m_custom.commit(entity);
        return;
    }
    known.network = site.network = owner->network;
    known.layer = site.layer = owner->layer;
    LayerState &state = stateOf(*owner);
    const Layer &layer = builder.graph(owner->network)[owner->layer];
    const auto firstInference = m_networks[owner->network].firstInferenceOrder;
    known.lastsOneInference = state.hasWorkload && (layer.inputs.empty() || !state.hasConsumers) && firstInference &&
                              entity.order > *firstInference && entity.attributes.size() == 2 && backend &&
                              layer.backend == builder.text(*backend) && entity.links.size() == 1 &&
                              entity.events.empty();
    state.hasWorkload = true;
    if (known.lastsOneInference) {
        // Its execution's span will stand in for it.
        site.workload.reset();
        if (layer.role == LayerRole::Compute)
            builder.edit(owner->network, owner->layer).role = LayerRole::Boundary;
        known.site = state.passingSite = state.passingSite ? *state.passingSite : builder.addSite(site);
        entity.isCommitted = true;
        return;
    }
    if (backend && !layer.backend)
        takeBackend(*owner, builder.text(*backend));
    known.site = builder.addSite(site);
    m_custom.commit(entity);
}

// On the GPU a workload is only enqueued, and the next copy out of it waits for all the work.
void NetworkAssembler::takeBackend(LayerRef owner, std::string_view backend)
{
    Layer &layer = m_store.builder.edit(owner.network, owner.layer);
    setBackend(layer, backend);
    const auto isOnGpu = [&](LayerId id) {
        return m_store.builder.graph(owner.network)[id].backendClass == BackendClass::Gpu;
    };
    const bool isCopy = layer.role == LayerRole::Copy || !stateOf(owner).hasConsumers;
    if (isCopy && std::ranges::any_of(layer.inputs, isOnGpu))
        layer.role = LayerRole::Wait;
    if (isOnGpu(owner.layer) && !layer.inputs.empty())
        m_store.builder.edit(owner.network).timing = Timing::Launch;
}

void NetworkAssembler::retire(Guid workload)
{
    const KnownEntity &known = *m_store.findKnown(workload);
    const auto previous = std::exchange(stateOf({*known.network, *known.layer}).lastPassingWorkload, workload);
    if (previous && previous != workload)
        m_store.forget(*previous);
}

std::optional<NetworkAssembler::LayerRef> NetworkAssembler::findLayer(Guid guid)
{
    const KnownEntity *known = m_store.findKnown(guid);
    if (!known || known->type != EntityType::Layer || !known->layer)
        return std::nullopt;
    return LayerRef{*known->network, *known->layer};
}

std::vector<Link> NetworkAssembler::ownersOf(const PendingEntity &workload)
{
    std::vector<Link> owners;
    for (const Link &link : workload.links) {
        if (findLayer(link.head) && (owners.empty() || owners.back().head != link.head))
            owners.push_back(link);
    }
    return owners;
}

} // namespace layerline::armnn
